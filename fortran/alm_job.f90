! One call of healfft_alm_tools, apart from the precision of its arrays: its checks, its rings, and its outcome.
module healfft_alm_job
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use healfft
  use healfft_plan_cache
  implicit none
  private
  public :: alm_job, describe, take_weights, stands_for_none, check_mask, column_start, require_memory, run, report

  type :: alm_job
    type(plan_key) :: key
    integer :: components = 0 ! that are transformed; the caller's others are 0
    integer(c_int64_t) :: iterations = 0
    integer(c_int64_t) :: alm_count = 0, pixel_count = 0 ! in one component of the plan's arrays
    ! For each ring within zbounds: its length, and where it starts in the caller's map and in the plan's.
    integer(c_int64_t), allocatable :: lengths(:), map_starts(:), plan_starts(:)
    integer(c_int32_t) :: status = HEALFFT_SUCCESS
    character(512) :: cause = ""
  end type

contains

  subroutine take_status(job, status)
    type(alm_job), intent(inout) :: job
    integer(c_int32_t), intent(in) :: status
    job%status = status
    if (status /= HEALFFT_SUCCESS) job%cause = healfft_last_error()
  end subroutine

  ! Like each check here, it does nothing once the job has failed.
  subroutine require_shape(job, name, given, needed, rule)
    type(alm_job), intent(inout) :: job
    character(*), intent(in) :: name, rule
    integer(c_int64_t), intent(in) :: given(:), needed(:)
    character(*), parameter :: list = "(*(i0, :, ', '))"
    character(80) :: given_text, needed_text
    if (job%status /= HEALFFT_SUCCESS .or. all(given == needed)) return
    write (given_text, list) given
    write (needed_text, list) needed
    job%status = HEALFFT_ERROR_INVALID_ARGUMENT
    job%cause = name//" has shape ("//trim(given_text)//"), but "//rule//" is ("//trim(needed_text)//")"
  end subroutine

  subroutine require(job, holds, name, value, complaint)
    type(alm_job), intent(inout) :: job
    logical, intent(in) :: holds
    character(*), intent(in) :: name, complaint
    integer(c_int64_t), intent(in) :: value
    if (job%status /= HEALFFT_SUCCESS .or. holds) return
    job%status = HEALFFT_ERROR_INVALID_ARGUMENT
    write (job%cause, "(a, ' = ', i0, 1x, a)") name, value, complaint
  end subroutine

  subroutine require_range(job, name, value, lowest, highest)
    type(alm_job), intent(inout) :: job
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value, lowest, highest
    character(40) :: complaint
    if (value >= lowest .and. value <= highest) return
    write (complaint, "('is outside ', i0, ' ... ', i0)") lowest, highest
    call require(job, .false., name, int(value, c_int64_t), complaint)
  end subroutine

  subroutine require_finite(job, name, values)
    type(alm_job), intent(inout) :: job
    character(*), intent(in) :: name
    real(c_double), intent(in) :: values(:)
    integer :: i
    if (job%status /= HEALFFT_SUCCESS) return
    do i = 1, size(values)
      if (ieee_is_finite(values(i))) cycle
      job%status = HEALFFT_ERROR_INVALID_ARGUMENT
      write (job%cause, "('element ', i0, ' of ', a, ' is ', g0)") i, name, values(i)
      return
    end do
  end subroutine

  subroutine require_memory(job, allocation_stat, name)
    type(alm_job), intent(inout) :: job
    integer, intent(in) :: allocation_stat
    character(*), intent(in) :: name
    if (job%status /= HEALFFT_SUCCESS .or. allocation_stat == 0) return
    job%status = HEALFFT_ERROR_OUT_OF_MEMORY
    job%cause = "there is no host memory for a packed copy of "//name
  end subroutine

  subroutine describe(job, nsmax, nlmax, nmmax, real_kind, map_shape, alm_shape, zbounds, iter_order)
    type(alm_job), intent(out) :: job
    integer(c_int32_t), intent(in) :: nsmax, nlmax, nmmax
    integer, intent(in) :: real_kind
    integer(c_int64_t), intent(in) :: map_shape(2), alm_shape(3)
    real(c_double), intent(in), optional :: zbounds(:)
    integer(c_int32_t), intent(in), optional :: iter_order
    integer(c_int64_t) :: maps
    maps = map_shape(2)
    if (present(iter_order)) job%iterations = iter_order
    call require(job, job%iterations >= 0, "iter_order", job%iterations, "is negative")
    call require_range(job, "nsmax", nsmax, 1, HEALFFT_MAX_NSIDE)
    call require_range(job, "nlmax", nlmax, 0, HEALFFT_MAX_LMAX)
    call require_range(job, "nmmax", nmmax, 0, nlmax)
    call require(job, job%iterations == 0 .or. nlmax <= 4_c_int64_t * nsmax, "iter_order", job%iterations, &
                 "would diverge, since nlmax is above 4 nsmax; lower nlmax, or use iter_order = 0")
    call require(job, maps == 1 .or. maps == 3, "size(map, 2)", maps, "is neither 1, for T, nor 3, for T, Q and U")
    if (job%status /= HEALFFT_SUCCESS) return
    call require_shape(job, "map", map_shape, [12 * int(nsmax, c_int64_t)**2, maps], "(12 nsmax^2, maps)")
    call require_shape(job, "alm", alm_shape, [maps, nlmax + 1_c_int64_t, nmmax + 1_c_int64_t], &
                       "(maps, nlmax + 1, nmmax + 1)")
    if (present(zbounds)) then
      call require(job, size(zbounds) == 2, "size(zbounds)", size(zbounds, kind=c_int64_t), "is not 2")
      call require_finite(job, "zbounds", zbounds)
    end if
    if (job%status /= HEALFFT_SUCCESS) return

    job%key%nside = nsmax
    job%key%lmax = nlmax
    job%key%mmax = nmmax
    job%key%precision = merge(HEALFFT_F32, HEALFFT_F64, real_kind == c_float)
    job%key%polarised = maps == 3 .and. nlmax >= 2 ! There is no E or B below l = 2.
    job%components = merge(3, 1, job%key%polarised)
    job%alm_count = column_start(job, nmmax + 1)
    call choose_rings(job, zbounds)
  end subroutine

  subroutine choose_rings(job, zbounds)
    type(alm_job), intent(inout) :: job
    real(c_double), intent(in), optional :: zbounds(:)
    type(healfft_ring), allocatable :: rings(:)
    logical, allocatable :: chosen(:), planned(:)
    integer(c_int64_t), allocatable :: plan_starts(:)
    integer(c_int64_t) :: i
    allocate (rings(4 * job%key%nside - 1))
    allocate (plan_starts(size(rings)), chosen(size(rings)))
    chosen = .true.
    do i = 1, size(rings)
      call take_status(job, healfft_ring_info(int(job%key%nside, c_int64_t), i, rings(i)))
      if (job%status /= HEALFFT_SUCCESS) return
      if (present(zbounds)) chosen(i) = is_within(ring_z(job%key%nside, int(i)), zbounds)
    end do
    ! HEALPix iterates over the whole sphere, with zeros in the other rings.
    planned = chosen .or. job%iterations > 0
    do i = 1, size(rings)
      plan_starts(i) = job%pixel_count
      if (planned(i)) job%pixel_count = job%pixel_count + rings(i)%pixel_count
    end do
    job%key%rings = pack([(i, i=1, size(rings))], planned)
    job%lengths = pack(rings%pixel_count, chosen)
    job%map_starts = pack(rings%first_pixel, chosen)
    job%plan_starts = pack(plan_starts, chosen)
  end subroutine

  ! Through the rounded colatitude, so that a ring that lies on a bound falls to the side that it does in HEALPix.
  ! The equator is then a little above 0, and zbounds = (0, 0) is the whole sphere.
  real(c_double) function ring_z(nside, ring)
    integer, intent(in) :: nside, ring
    real(c_double), parameter :: pi = acos(-1.0_c_double)
    real(c_double) :: theta
    integer :: from_pole
    from_pole = min(ring, 4 * nside - ring)
    if (from_pole < nside) then
      theta = 2 * asin(from_pole / (sqrt(6.0_c_double) * nside))
    else
      theta = acos((2 * nside - from_pole) * (2 / (3.0_c_double * nside)))
    end if
    ring_z = cos(merge(theta, pi - theta, ring == from_pole))
  end function

  logical function is_within(z, zbounds)
    real(c_double), intent(in) :: z, zbounds(:)
    if (zbounds(1) < zbounds(2)) then
      is_within = z > zbounds(1) .and. z < zbounds(2)
    else
      is_within = z > zbounds(1) .or. z < zbounds(2)
    end if
  end function

  ! The first column serves every map, as it does in HEALPix.
  subroutine take_weights(job, w8ring)
    type(alm_job), intent(inout) :: job
    real(c_double), intent(in), optional :: w8ring(:, :)
    integer(c_int64_t) :: columns
    allocate (job%key%ring_weights(0))
    if (.not. present(w8ring)) return
    columns = size(w8ring, 2)
    call require(job, columns == 1 .or. columns == 3, "size(w8ring, 2)", columns, "is neither 1 nor 3")
    call require_shape(job, "w8ring", shape(w8ring, c_int64_t), [2_c_int64_t * job%key%nside, columns], &
                       "(2 nsmax, columns)")
    if (job%status /= HEALFFT_SUCCESS) return
    call require_finite(job, "w8ring", w8ring(:, 1))
    if (job%status /= HEALFFT_SUCCESS) return
    if (any(w8ring(:, 1) /= 1)) job%key%ring_weights = w8ring(:, 1) - 1
  end subroutine

  ! HEALPix ignores any mask of the wrong length, and its anafast passes mask(0:1, 1) for none. One as long as some map
  ! was meant to be applied, though.
  pure logical function stands_for_none(mask_shape)
    integer(c_int64_t), intent(in) :: mask_shape(2)
    stands_for_none = mask_shape(1) < 12
  end function

  subroutine check_mask(job, mask_shape)
    type(alm_job), intent(inout) :: job
    integer(c_int64_t), intent(in) :: mask_shape(2)
    call require(job, mask_shape(2) >= 1 .and. mask_shape(2) <= 3, "size(mask, 2)", mask_shape(2), "is outside 1 ... 3")
    call require_shape(job, "mask", mask_shape, [12 * int(job%key%nside, c_int64_t)**2, mask_shape(2)], &
                       "(12 nsmax^2, columns)")
  end subroutine

  ! The index of (l, m) = (m, m) in one M_MAJOR component, from 0.
  pure integer(c_int64_t) function column_start(job, m)
    type(alm_job), intent(in) :: job
    integer(c_int32_t), intent(in) :: m
    column_start = m * (2_c_int64_t * job%key%lmax + 3 - m) / 2
  end function

  ! `operator` is healfft_forward or healfft_inverse, and the arrays are the plan's, in host memory.
  subroutine run(job, operator, in, out)
    type(alm_job), intent(inout) :: job
    procedure(healfft_forward) :: operator
    type(c_ptr), value :: in, out
    type(healfft_call) :: call
    type(c_ptr) :: plan
    call take_status(job, borrow_plan(job%key, plan))
    if (job%status /= HEALFFT_SUCCESS) return
    call = healfft_default_call()
    call%flags = HEALFFT_HOST_ARRAYS
    call%iterations = job%iterations
    call take_status(job, operator(c_null_ptr, plan, in, out, call))
    call return_plan(plan)
  end subroutine

  ! As Fortran's own statements do: a failure stops the program unless there is a `stat`.
  subroutine report(job, routine, stat, errmsg)
    use, intrinsic :: iso_fortran_env, only: error_unit
    type(alm_job), intent(in) :: job
    character(*), intent(in) :: routine
    integer(c_int32_t), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(stat)) stat = job%status
    if (job%status == HEALFFT_SUCCESS) return
    if (present(errmsg)) errmsg = routine//": "//job%cause
    if (present(stat)) return
    write (error_unit, "(4a)") "healfft: ", routine, ": ", trim(job%cause)
    flush (error_unit)
    error stop 1
  end subroutine
end module
