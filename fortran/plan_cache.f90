! The plans that healfft_alm_tools keeps between calls. Any number of threads may borrow them at once.
module healfft_plan_cache
  use healfft
  implicit none
  private
  public :: plan_key, description_of, borrow_plan, return_plan, destroy_idle_plans, set_backend, plans_made

  type :: plan_key
    integer(c_int32_t) :: nside = 0, lmax = 0, mmax = 0, precision = HEALFFT_F64
    logical :: polarised = .false.
    integer(c_int64_t), allocatable :: rings(:)
    ! Each ring's weight less 1, or none for uniform weights. Not allocated for a synthesis, which any weights serve.
    real(c_double), allocatable :: ring_weights(:)
  end type

  type :: kept_plan
    type(c_ptr) :: plan = c_null_ptr
    type(plan_key) :: key
    integer(c_int32_t) :: backend = HEALFFT_BACKEND_AUTO, device = -1
    integer :: borrowers = 0
    integer(c_int64_t) :: last_use = 0
  end type

  type(kept_plan), save :: kept(8)
  integer(c_int64_t), save :: uses = 0
  integer(c_int64_t), save, protected :: plans_made = 0
  integer(c_int32_t), save :: chosen_backend = HEALFFT_BACKEND_AUTO, chosen_device = -1

contains

  ! It points into `key`.
  type(healfft_plan_desc) function description_of(key) result(desc)
    type(plan_key), intent(in), target :: key
    desc = healfft_sht_desc(key%nside, key%lmax)
    desc%mmax = key%mmax
    desc%precision = key%precision
    desc%alm_layout = HEALFFT_ALM_M_MAJOR
    if (key%polarised) then
      desc%field = HEALFFT_FIELD_TQU
      desc%spin = 2
    end if
    if (size(key%rings) < 4 * key%nside - 1) then
      desc%rings = c_loc(key%rings)
      desc%ring_count = size(key%rings)
    end if
    if (.not. allocated(key%ring_weights)) return
    if (size(key%ring_weights) == 0) return
    desc%weights = HEALFFT_WEIGHTS_RING
    desc%ring_weights = c_loc(key%ring_weights)
  end function

  logical function serves(candidate, key)
    type(kept_plan), intent(in) :: candidate
    type(plan_key), intent(in) :: key
    serves = .false.
    if (.not. c_associated(candidate%plan)) return
    if (candidate%backend /= chosen_backend .or. candidate%device /= chosen_device) return
    associate (own => candidate%key)
      if (own%nside /= key%nside .or. own%lmax /= key%lmax .or. own%mmax /= key%mmax) return
      if (own%precision /= key%precision .or. (own%polarised .neqv. key%polarised)) return
      if (size(own%rings) /= size(key%rings)) return
      if (any(own%rings /= key%rings)) return
      if (allocated(key%ring_weights)) then
        if (size(own%ring_weights) /= size(key%ring_weights)) return
        if (any(own%ring_weights /= key%ring_weights)) return
      end if
    end associate
    serves = .true.
  end function

  ! After a success, hand `plan` to return_plan.
  integer(c_int32_t) function borrow_plan(key, plan) result(status)
    type(plan_key), intent(in), target :: key
    type(c_ptr), intent(out) :: plan
    !$omp critical (healfft_kept_plans)
    status = find_or_make(key, plan)
    !$omp end critical (healfft_kept_plans)
  end function

  integer(c_int32_t) function find_or_make(key, plan) result(status)
    type(plan_key), intent(in), target :: key
    type(c_ptr), intent(out) :: plan
    type(healfft_plan_desc) :: desc
    integer :: i
    status = HEALFFT_SUCCESS
    uses = uses + 1
    do i = 1, size(kept)
      if (.not. serves(kept(i), key)) cycle
      kept(i)%borrowers = kept(i)%borrowers + 1
      kept(i)%last_use = uses
      plan = kept(i)%plan
      return
    end do

    desc = description_of(key)
    desc%backend = chosen_backend
    desc%device = chosen_device
    status = healfft_plan_create(desc, plan)
    if (status /= HEALFFT_SUCCESS) return
    plans_made = plans_made + 1
    if (all(kept%borrowers > 0)) return
    i = minloc(kept%last_use, dim=1, mask=kept%borrowers == 0)
    call healfft_plan_destroy(kept(i)%plan)
    kept(i)%plan = plan
    kept(i)%key = key
    if (.not. allocated(key%ring_weights)) allocate (kept(i)%key%ring_weights(0))
    kept(i)%backend = chosen_backend
    kept(i)%device = chosen_device
    kept(i)%borrowers = 1
    kept(i)%last_use = uses
  end function

  ! Destroys a plan that found no room.
  subroutine return_plan(plan)
    type(c_ptr), value :: plan
    logical :: is_kept
    integer :: i
    is_kept = .false.
    !$omp critical (healfft_kept_plans)
    do i = 1, size(kept)
      if (.not. c_associated(kept(i)%plan, plan)) cycle
      kept(i)%borrowers = kept(i)%borrowers - 1
      is_kept = .true.
    end do
    !$omp end critical (healfft_kept_plans)
    if (.not. is_kept) call healfft_plan_destroy(plan)
  end subroutine

  subroutine destroy_idle_plans()
    integer :: i
    !$omp critical (healfft_kept_plans)
    do i = 1, size(kept)
      if (kept(i)%borrowers > 0) cycle
      call healfft_plan_destroy(kept(i)%plan)
      kept(i)%plan = c_null_ptr
      kept(i)%last_use = 0
    end do
    !$omp end critical (healfft_kept_plans)
  end subroutine

  ! Public as healfft_alm_tools_set_backend. It chooses where all later calls run, on every thread.
  !   backend  integer: HEALFFT_BACKEND_CUDA, HEALFFT_BACKEND_CPU or HEALFFT_BACKEND_AUTO, which is the default.
  !   device   optional, integer: the CUDA ordinal. Without it, a plan takes the GPU that is current when it is made.
  subroutine set_backend(backend, device)
    integer(c_int32_t), intent(in) :: backend
    integer(c_int32_t), intent(in), optional :: device
    !$omp critical (healfft_kept_plans)
    chosen_backend = backend
    chosen_device = -1
    if (present(device)) chosen_device = device
    !$omp end critical (healfft_kept_plans)
  end subroutine
end module
