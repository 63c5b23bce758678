! mpirun -n RANKS mpi_cells MODEL.onnx: each rank runs its share of a grid's cells on a device of its own.
program mpi_cells
  use, intrinsic :: iso_fortran_env, only: error_unit, real32, real64
  use lamina
  use mpi_f08
  implicit none

  integer, parameter :: all_cells = 100000
  type(MPI_Comm) :: machine
  type(lamina_context) :: context
  type(lamina_model) :: model
  type(lamina_network) :: net
  real(real32), allocatable :: x(:, :), y(:, :)
  real(real64) :: own_sum, total
  character(len=4096) :: path
  integer :: rank, ranks, local_rank, first, last, cell, status

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, machine)
  call MPI_Comm_rank(machine, local_rank)
  first = rank*all_cells/ranks + 1
  last = (rank + 1)*all_cells/ranks

  ! The ranks share one cache of built programs, and need no barrier when it is empty.
  call get_command_argument(1, path)
  call context%create(status, local_rank=local_rank)
  if (status == lamina_ok) call model%load(path, status)
  if (status == lamina_ok) call net%create(context, model, status, rows=last - first + 1)
  call abort_on_failure()

  allocate (x(net%inputs(1)%width, first:last), y(net%outputs(1)%width, first:last))
  do cell = first, last
    x(:, cell) = real(cell, real32)/all_cells
  end do
  call net%run(x, y, status)
  call abort_on_failure()
  print '("rank ", i0, ": ", i0, " cells on ", a)', rank, size(x, 2), context%device_name()

  own_sum = sum(real(y, real64))
  call MPI_Reduce(own_sum, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD)
  if (rank == 0) print '("mean for a cell:", es12.4)', total/all_cells

  call net%destroy()
  call model%destroy()
  call context%destroy()
  call MPI_Finalize()

contains

  subroutine abort_on_failure()
    if (status == lamina_ok) return
    write (error_unit, '(a)') lamina_last_message()
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine

end program
