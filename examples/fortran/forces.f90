! forces MODEL.onnx: takes the sum of a model's outputs as the energy of a particle, and moves particles downhill.
program forces
  use, intrinsic :: iso_fortran_env, only: real64
  use lamina
  implicit none

  integer, parameter :: particles = 1000
  type(lamina_context) :: context
  type(lamina_model) :: model, gradient
  type(lamina_network) :: net
  real(real64), allocatable, target :: x(:, :), energy(:, :), slope(:, :)
  character(len=4096) :: path
  integer :: status, step

  call get_command_argument(1, path)
  call context%create(status)
  if (status == lamina_ok) call model%load(path, status)
  if (status == lamina_ok) call model%input_gradient(gradient, status, of_sum=.true.)
  if (status == lamina_ok) call net%create(context, gradient, status, rows=particles)
  if (status /= lamina_ok) error stop lamina_last_message()

  associate (input => net%inputs(1), output => net%outputs(1))
    allocate (x(input%width, particles), slope(input%width, particles), energy(output%width, particles))
    call random_number(x)
    do step = 0, 100
      call net%run([lamina_tensor(input%name, x)], &
                   [lamina_tensor(output%name, energy), lamina_tensor("d_"//input%name, slope)], status)
      if (status /= lamina_ok) error stop lamina_last_message()
      if (mod(step, 50) == 0) print '("step", i4, ": mean energy", es14.5)', step, sum(energy)/particles
      x = x - 0.01_real64*slope
    end do
  end associate

  call net%destroy()
  call gradient%destroy()
  call model%destroy()
  call context%destroy()
end program
