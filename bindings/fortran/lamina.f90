!> lamina for Fortran 2018: dense neural networks on any OpenCL device.
!>
!> Arrays are x(features, rows). A call that can fail sets `status`, and lamina_last_message() says why.
!> Assignment copies a handle, not what it stands for: destroy each object once.
module lamina
  use lamina_c
  implicit none
  private

  public :: lamina_context, lamina_model, lamina_network, lamina_port, lamina_shape, lamina_tensor
  public :: lamina_last_message

  integer, parameter, public :: lamina_ok = 0, lamina_argument_error = 1, lamina_model_error = 2, &
                                lamina_device_error = 3, lamina_build_error = 4, lamina_memory_error = 5, &
                                lamina_other_error = 6
  integer, parameter, public :: lamina_int32 = 6, lamina_int64 = 8, &
                                lamina_float16 = 10, lamina_float32 = 11, lamina_float64 = 12

  !> A device, a queue and a cache of built programs.
  type :: lamina_context
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create => create_context
    procedure :: device_name
    procedure :: destroy => destroy_context
  end type

  !> A network as host data.
  type :: lamina_model
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: load
    procedure :: input_gradient
    procedure :: destroy => destroy_model
  end type

  !> An input or an output. For text, the values count from 0 into `labels`.
  type :: lamina_port
    character(len=:), allocatable :: name
    integer :: width = 0
    character(len=:), allocatable :: labels(:)
  end type

  !> A model on a device.
  type :: lamina_network
    type(c_ptr) :: handle = c_null_ptr
    type(lamina_port), allocatable :: inputs(:), outputs(:)
  contains
    procedure :: create => create_network
    procedure :: clone
    generic :: run => run_single, run_double, run_named
    procedure, private :: run_single, run_double, run_named
    procedure :: destroy => destroy_network
  end type

  ! Names have a fixed length, because gfortran leaks allocatable components in an array constructor.
  integer, parameter :: longest_name = 255

  !> The whole shape of an input that was saved with free lengths, in the file's order, batch included.
  type :: lamina_shape
    character(len=longest_name) :: input
    integer, allocatable :: lengths(:)
  end type

  !> A name and a view of an array, which is a contiguous target.
  type :: lamina_tensor
    private
    character(kind=c_char, len=longest_name + 1) :: name = c_null_char
    type(c_tensor) :: view
  end type

  interface lamina_tensor
    module procedure tensor_single, tensor_double, tensor_int32, tensor_int64
  end interface

contains

  !> The message of this thread's last failure.
  function lamina_last_message() result(message)
    character(len=:), allocatable :: message
    call copy_text(c_last_message(), message)
  end function

  !> `device` is an index, "gpu", "cpu", or part of a name. The processes of one machine, which `local_rank`
  !> numbers from 0, take turns among the devices like that one.
  subroutine create_context(context, status, device, local_rank)
    class(lamina_context), intent(out) :: context
    integer, intent(out) :: status
    character(len=*), intent(in), optional :: device
    integer, intent(in), optional :: local_rank
    character(len=:), allocatable :: wanted
    wanted = ""
    if (present(device)) wanted = trim(device)
    status = c_context_create_for_rank(wanted//c_null_char, number_or_zero(local_rank), context%handle)
  end subroutine

  !> Empty if the context was not created.
  function device_name(context) result(name)
    class(lamina_context), intent(in) :: context
    character(len=:), allocatable :: name
    type(c_ptr) :: text
    name = ""
    if (c_context_device_name(context%handle, text) == lamina_ok) call copy_text(text, name)
  end function

  subroutine destroy_context(context)
    class(lamina_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  !> Reads an ONNX file. Without `outputs`, it keeps all that can be computed.
  subroutine load(model, path, status, outputs, shapes)
    class(lamina_model), intent(out) :: model
    character(len=*), intent(in) :: path
    integer, intent(out) :: status
    character(len=*), intent(in), optional :: outputs(:)
    type(lamina_shape), intent(in), optional :: shapes(:)

    type :: stored
      character(kind=c_char, len=:), allocatable :: name
      integer(c_size_t), allocatable :: lengths(:)
    end type
    type(stored), allocatable, target :: stored_outputs(:), stored_shapes(:)
    type(c_ptr), allocatable, target :: c_outputs(:)
    type(c_shape), allocatable, target :: c_shapes(:)
    type(c_load_options) :: options
    integer :: i

    if (present(outputs)) options%output_count = size(outputs)
    if (present(shapes)) options%shape_count = size(shapes)
    allocate (stored_outputs(options%output_count), c_outputs(options%output_count))
    allocate (stored_shapes(options%shape_count), c_shapes(options%shape_count))
    do i = 1, size(c_outputs)
      stored_outputs(i)%name = trim(outputs(i))//c_null_char
      c_outputs(i) = c_loc(stored_outputs(i)%name)
    end do
    do i = 1, size(c_shapes)
      stored_shapes(i)%name = trim(shapes(i)%input)//c_null_char
      stored_shapes(i)%lengths = shapes(i)%lengths
      c_shapes(i) = c_shape(c_loc(stored_shapes(i)%name), c_loc(stored_shapes(i)%lengths), size(shapes(i)%lengths))
    end do
    if (size(c_outputs) > 0) options%outputs = c_loc(c_outputs)
    if (size(c_shapes) > 0) options%shapes = c_loc(c_shapes)
    status = c_model_load(trim(path)//c_null_char, options, model%handle)
  end subroutine

  !> The model, extended with a vector-Jacobian product: each real output NAME gets an input d_NAME, and each
  !> real input an output d_NAME. With `of_sum` the vector is all ones, and there is no new input.
  subroutine input_gradient(model, gradient, status, of_sum)
    class(lamina_model), intent(in) :: model
    type(lamina_model), intent(out) :: gradient
    integer, intent(out) :: status
    logical, intent(in), optional :: of_sum
    status = c_model_input_gradient(model%handle, flag(of_sum), gradient%handle)
  end subroutine

  subroutine destroy_model(model)
    class(lamina_model), intent(inout) :: model
    call c_model_destroy(model%handle)
    model%handle = c_null_ptr
  end subroutine

  !> Uploads the weights, in the model's own precision by default, and builds the kernels for `rows` rows.
  subroutine create_network(network, context, model, status, precision, rows, fast, tune_seconds)
    class(lamina_network), intent(out) :: network
    type(lamina_context), intent(in) :: context
    type(lamina_model), intent(in) :: model
    integer, intent(out) :: status
    integer, intent(in), optional :: precision, rows
    logical, intent(in), optional :: fast
    real, intent(in), optional :: tune_seconds
    type(c_network_options) :: options
    options = c_network_options(number_or_zero(precision), number_or_zero(rows), flag(fast))
    if (present(tune_seconds)) options%tune_seconds = tune_seconds
    status = c_network_create(context%handle, model%handle, options, network%handle)
    if (status == lamina_ok) call read_ports(network)
  end subroutine

  !> Calls on one network take turns. A clone shares its weights, and runs side by side with it.
  subroutine clone(network, copy, status)
    class(lamina_network), intent(in) :: network
    type(lamina_network), intent(out) :: copy
    integer, intent(out) :: status
    status = c_network_clone(network%handle, copy%handle)
    if (status == lamina_ok) call read_ports(copy)
  end subroutine

  subroutine destroy_network(network)
    class(lamina_network), intent(inout) :: network
    call c_network_destroy(network%handle)
    network%handle = c_null_ptr
    if (allocated(network%inputs)) deallocate (network%inputs, network%outputs)
  end subroutine

  subroutine run_single(network, x, y, status)
    class(lamina_network), intent(in) :: network
    real(c_float), intent(in), contiguous, target :: x(..)
    real(c_float), intent(out), contiguous, target :: y(..)
    integer, intent(out) :: status
    status = c_run(network%handle, [view_of(x, lamina_float32)], 1_c_size_t, [view_of(y, lamina_float32)], 1_c_size_t)
  end subroutine

  subroutine run_double(network, x, y, status)
    class(lamina_network), intent(in) :: network
    real(c_double), intent(in), contiguous, target :: x(..)
    real(c_double), intent(out), contiguous, target :: y(..)
    integer, intent(out) :: status
    status = c_run(network%handle, [view_of(x, lamina_float64)], 1_c_size_t, [view_of(y, lamina_float64)], 1_c_size_t)
  end subroutine

  !> All inputs are needed; outputs may be left out.
  subroutine run_named(network, inputs, outputs, status)
    class(lamina_network), intent(in) :: network
    type(lamina_tensor), intent(in), target :: inputs(:), outputs(:)
    integer, intent(out) :: status
    type(c_tensor) :: from(size(inputs)), to(size(outputs))
    call name_views(inputs, from)
    call name_views(outputs, to)
    status = c_run(network%handle, from, size(from, kind=c_size_t), to, size(to, kind=c_size_t))
  end subroutine

  ! As pointers, these arguments make the compiler refuse an array that it would pass as a temporary copy.

  type(lamina_tensor) function tensor_single(name, x) result(tensor)
    character(len=*), intent(in) :: name
    real(c_float), intent(in), contiguous, pointer :: x(..)
    tensor = named(name, view_of(x, lamina_float32))
  end function

  type(lamina_tensor) function tensor_double(name, x) result(tensor)
    character(len=*), intent(in) :: name
    real(c_double), intent(in), contiguous, pointer :: x(..)
    tensor = named(name, view_of(x, lamina_float64))
  end function

  type(lamina_tensor) function tensor_int32(name, x) result(tensor)
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in), contiguous, pointer :: x(..)
    tensor = named(name, view_of(x, lamina_int32))
  end function

  type(lamina_tensor) function tensor_int64(name, x) result(tensor)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in), contiguous, pointer :: x(..)
    tensor = named(name, view_of(x, lamina_int64))
  end function

  type(lamina_tensor) function named(name, view) result(tensor)
    character(len=*), intent(in) :: name
    type(c_tensor), intent(in) :: view
    tensor%name = name(:min(len_trim(name), longest_name))//c_null_char
    tensor%view = view
  end function

  type(c_tensor) function view_of(x, type) result(view)
    type(*), intent(in), target :: x(..)
    integer, intent(in) :: type
    view%type = type
    view%size = size(x, kind=c_size_t)
    if (view%size > 0) view%data = c_loc(x)
    if (rank(x) > 1) view%width = size(x, 1, kind=c_size_t)
  end function

  subroutine name_views(tensors, views)
    type(lamina_tensor), intent(in), target :: tensors(:)
    type(c_tensor), intent(out) :: views(:)
    integer :: i
    do i = 1, size(tensors)
      views(i) = tensors(i)%view
      views(i)%name = c_loc(tensors(i)%name)
    end do
  end subroutine

  subroutine read_ports(network)
    type(lamina_network), intent(inout) :: network
    type(c_ptr) :: first
    integer(c_size_t) :: count
    if (c_network_inputs(network%handle, first, count) == lamina_ok) call copy_ports(first, count, network%inputs)
    if (c_network_outputs(network%handle, first, count) == lamina_ok) call copy_ports(first, count, network%outputs)
  end subroutine

  subroutine copy_ports(first, count, ports)
    type(c_ptr), intent(in) :: first
    integer(c_size_t), intent(in) :: count
    type(lamina_port), allocatable, intent(out) :: ports(:)
    type(c_port), pointer :: originals(:)
    integer :: i
    call c_f_pointer(first, originals, [count])
    allocate (ports(count))
    do i = 1, size(ports)
      call copy_text(originals(i)%name, ports(i)%name)
      ports(i)%width = int(originals(i)%width)
      call copy_labels(originals(i), ports(i))
    end do
  end subroutine

  subroutine copy_labels(original, port)
    type(c_port), intent(in) :: original
    type(lamina_port), intent(inout) :: port
    type(c_ptr), pointer :: labels(:)
    character(len=:), allocatable :: label
    integer(c_size_t) :: i, longest
    if (original%label_count > 0) call c_f_pointer(original%labels, labels, [original%label_count])
    longest = 0
    do i = 1, original%label_count
      longest = max(longest, c_length(labels(i)))
    end do
    allocate (character(len=longest) :: port%labels(0:original%label_count - 1))
    do i = 1, original%label_count
      call copy_text(labels(i), label)
      port%labels(i - 1) = label
    end do
  end subroutine

  integer(c_int) function number_or_zero(number)
    integer, intent(in), optional :: number
    number_or_zero = 0
    if (present(number)) number_or_zero = number
  end function

  integer(c_int) function flag(wanted)
    logical, intent(in), optional :: wanted
    flag = 0
    if (present(wanted)) flag = merge(1, 0, wanted)
  end function

end module
