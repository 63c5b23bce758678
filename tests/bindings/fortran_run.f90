! fortran_run MODEL: runs seven rows. Each input and output is a file of doubles that has its name.
program fortran_run
  use, intrinsic :: iso_fortran_env, only: real64
  use lamina
  implicit none

  type :: table
    real(real64), allocatable :: values(:, :)
  end type
  integer, parameter :: rows = 7
  type(lamina_context) :: context
  type(lamina_model) :: model
  type(lamina_network) :: net
  type(table), allocatable, target :: x(:), y(:)
  type(lamina_tensor), allocatable :: inputs(:), outputs(:)
  character(len=4096) :: path
  integer :: status, i, file

  call get_command_argument(1, path)
  call context%create(status)
  if (status == lamina_ok) call model%load(path, status)
  if (status == lamina_ok) call net%create(context, model, status, rows=rows)
  if (status /= lamina_ok) error stop lamina_last_message()

  allocate (x(size(net%inputs)), inputs(size(net%inputs)), y(size(net%outputs)), outputs(size(net%outputs)))
  do i = 1, size(x)
    allocate (x(i)%values(net%inputs(i)%width, rows))
    open (newunit=file, file=net%inputs(i)%name, access="stream", status="old")
    read (file) x(i)%values
    close (file)
    inputs(i) = lamina_tensor(net%inputs(i)%name, x(i)%values)
  end do
  do i = 1, size(y)
    allocate (y(i)%values(net%outputs(i)%width, rows))
    outputs(i) = lamina_tensor(net%outputs(i)%name, y(i)%values)
  end do

  call net%run(inputs, outputs, status)
  if (status /= lamina_ok) error stop lamina_last_message()

  do i = 1, size(y)
    open (newunit=file, file=net%outputs(i)%name, access="stream", status="new")
    write (file) y(i)%values
    close (file)
  end do
end program
