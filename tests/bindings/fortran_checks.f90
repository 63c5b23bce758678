! The module on the models of helpers.hpp, which fortran.cpp saves.
program fortran_checks
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use lamina
  implicit none

  real(real32), parameter :: two_rows(3, 2) = reshape([1, 2, 3, 4, 5, 7], [3, 2])
  real(real32), parameter :: answers(2, 2) = reshape([14.5, -2.0, 35.5, -3.0], [2, 2])
  type(lamina_context) :: context
  type(lamina_model) :: model
  type(lamina_network) :: net
  integer :: status

  call context%create(status)
  call expect(status == lamina_ok .and. len(context%device_name()) > 0, "a context")
  call model%load("linear.onnx   ", status)
  call net%create(context, model, status)
  call expect(status == lamina_ok .and. net%inputs(1)%width == 3 .and. net%outputs(1)%name == "output", "ports")

  call check_arrays()
  call check_gradient()
  call check_names()
  call check_misuse()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (.not. holds) error stop "wrong: "//what//"; the last message: "//lamina_last_message()
  end subroutine

  subroutine expect_failure(wanted, words)
    integer, intent(in) :: wanted
    character(len=*), intent(in) :: words
    call expect(status == wanted .and. index(lamina_last_message(), words) > 0, words)
  end subroutine

  elemental logical function same(a, b)
    real(real32), intent(in) :: a, b
    same = a <= b .and. a >= b
  end function

  subroutine check_arrays()
    real(real32) :: y(2, 2), row(2), grid(2, 1, 2), wide_x(5, 2), wide_y(3, 2)
    real(real64) :: y64(2, 2)
    type(lamina_network) :: copy

    call net%run(two_rows, y, status)
    call expect(status == lamina_ok .and. all(same(y, answers)), "single precision")
    call net%run(real(two_rows, real64), y64, status)
    call expect(status == lamina_ok .and. all(same(real(y64, real32), answers)), "double precision")
    call net%run(reshape(two_rows, [3, 1, 2]), grid, status)
    call expect(status == lamina_ok .and. all(same(grid(:, 1, :), answers)), "a grid of rows")
    call net%run(two_rows(:, 2:1), y(:, 2:1), status)
    call expect(status == lamina_ok, "no rows")

    wide_x = 9
    wide_y = 9
    wide_x(2:4, :) = two_rows
    call net%run(wide_x(2:4, :), wide_y(1:3:2, :), status)
    call expect(all(same(wide_y(1:3:2, :), answers)) .and. all(same(wide_y(2, :), 9.0)), "sections with gaps")

    call net%clone(copy, status)
    call copy%run(two_rows(:, 2), row, status)
    call expect(status == lamina_ok .and. all(same(row, answers(:, 2))), "one row, on a clone")
    call copy%destroy()
  end subroutine

  subroutine check_gradient()
    type(lamina_model) :: gradient
    type(lamina_network) :: field
    real(real32), target :: x(3), slope(3)

    x = 1
    call model%input_gradient(gradient, status, of_sum=.true.)
    call field%create(context, gradient, status)
    call field%run([lamina_tensor("input", x)], [lamina_tensor("d_input", slope)], status)
    call expect(status == lamina_ok .and. all(same(slope, [2.0, 2.0, 2.0])), "the gradient")
    call field%destroy()
    call gradient%destroy()
  end subroutine

  subroutine check_names()
    type(lamina_model) :: named
    type(lamina_network) :: shop
    real(real64), target :: amount(2, 1)
    integer(int64), target :: sizes(1)
    integer, target :: dearer(1)

    amount(:, 1) = [1, 3]
    sizes = 1
    call named%load("names.onnx", status, outputs=["dearer  "], shapes=[lamina_shape("amount", [1, 2])])
    call shop%create(context, named, status, precision=lamina_float32)
    call expect(status == lamina_ok .and. size(shop%outputs) == 1, "chosen outputs")
    call shop%run([lamina_tensor("size", sizes), lamina_tensor("amount", amount)], &
                  [lamina_tensor("dearer", dearer)], status)
    call expect(status == lamina_ok .and. shop%outputs(1)%labels(dearer(1)) == "the second", "a label")
    call shop%destroy()
    call named%destroy()

    call named%load("names.onnx", status, shapes=[lamina_shape("amount", [1, 5])])
    call expect(status /= lamina_ok .and. index(lamina_last_message(), "amount") > 0, "a wrong shape")
  end subroutine

  subroutine check_misuse()
    type(lamina_model) :: absent
    real(real32) :: y(2, 2)

    call net%run(transpose(two_rows), y, status)
    call expect_failure(lamina_argument_error, "x(3, rows) in Fortran")
    call net%run(two_rows, y(:, 1:1), status)
    call expect_failure(lamina_argument_error, "2 rows of 2")
    call absent%load("absent.onnx", status)
    call expect_failure(lamina_other_error, "absent.onnx")
    call net%destroy()
    call net%destroy()
    call net%run(two_rows, y, status)
    call expect_failure(lamina_argument_error, '"network" is null')
    call context%destroy()
    call context%create(status, device="no such")
    call expect_failure(lamina_device_error, "no such")
  end subroutine

end program
