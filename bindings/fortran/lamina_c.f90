!> The declarations of lamina/lamina.h that the module lamina needs, and C's strings.
module lamina_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_shape
    type(c_ptr) :: input, lengths
    integer(c_size_t) :: rank
  end type

  type, bind(c) :: c_load_options
    type(c_ptr) :: outputs = c_null_ptr
    integer(c_size_t) :: output_count = 0
    type(c_ptr) :: shapes = c_null_ptr
    integer(c_size_t) :: shape_count = 0
  end type

  type, bind(c) :: c_network_options
    integer(c_int) :: precision = 0
    integer(c_size_t) :: rows = 0
    integer(c_int) :: fast = 0, resident = 0
    integer(c_size_t) :: workspace_limit = 0
    real(c_double) :: tune_seconds = 0
  end type

  type, bind(c) :: c_port
    type(c_ptr) :: name
    integer(c_size_t) :: width
    integer(c_int) :: type
    type(c_ptr) :: labels
    integer(c_size_t) :: label_count
  end type

  !> Both lamina_input and lamina_output.
  type, bind(c) :: c_tensor
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: type = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_size_t) :: size = 0, width = 0
  end type

  interface
    type(c_ptr) function c_last_message() bind(c, name="lamina_last_message")
      import
    end function

    integer(c_int) function c_context_create_for_rank(device, local_rank, context) &
      bind(c, name="lamina_context_create_for_rank")
      import
      character(kind=c_char), intent(in) :: device(*)
      integer(c_int), value :: local_rank
      type(c_ptr), intent(out) :: context
    end function

    integer(c_int) function c_context_device_name(context, name) bind(c, name="lamina_context_device_name")
      import
      type(c_ptr), value :: context
      type(c_ptr), intent(out) :: name
    end function

    subroutine c_context_destroy(context) bind(c, name="lamina_context_destroy")
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int) function c_model_load(path, options, model) bind(c, name="lamina_model_load")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_load_options), intent(in) :: options
      type(c_ptr), intent(out) :: model
    end function

    integer(c_int) function c_model_input_gradient(model, of_sum, gradient) &
      bind(c, name="lamina_model_input_gradient")
      import
      type(c_ptr), value :: model
      integer(c_int), value :: of_sum
      type(c_ptr), intent(out) :: gradient
    end function

    subroutine c_model_destroy(model) bind(c, name="lamina_model_destroy")
      import
      type(c_ptr), value :: model
    end subroutine

    integer(c_int) function c_network_create(context, model, options, network) &
      bind(c, name="lamina_network_create")
      import
      type(c_ptr), value :: context, model
      type(c_network_options), intent(in) :: options
      type(c_ptr), intent(out) :: network
    end function

    integer(c_int) function c_network_clone(network, clone) bind(c, name="lamina_network_clone")
      import
      type(c_ptr), value :: network
      type(c_ptr), intent(out) :: clone
    end function

    subroutine c_network_destroy(network) bind(c, name="lamina_network_destroy")
      import
      type(c_ptr), value :: network
    end subroutine

    integer(c_int) function c_network_inputs(network, ports, count) bind(c, name="lamina_network_inputs")
      import
      type(c_ptr), value :: network
      type(c_ptr), intent(out) :: ports
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function c_network_outputs(network, ports, count) bind(c, name="lamina_network_outputs")
      import
      type(c_ptr), value :: network
      type(c_ptr), intent(out) :: ports
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function c_run(network, inputs, input_count, outputs, output_count) bind(c, name="lamina_run")
      import
      type(c_ptr), value :: network
      type(c_tensor), intent(in) :: inputs(*), outputs(*)
      integer(c_size_t), value :: input_count, output_count
    end function

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! A subroutine, because gfortran keeps the length of such a function's result in a static variable.
  subroutine copy_text(pointer, text)
    type(c_ptr), intent(in) :: pointer
    character(len=:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(pointer, letters, [c_length(pointer)])
    allocate (character(len=size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end subroutine

end module
