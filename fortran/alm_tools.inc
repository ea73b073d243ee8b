! The body of a module: map2alm and alm2map for arrays of kind wp. Dummy arguments have the names of HEALPix's.
!
! In alm(component, l, m) the component varies fastest, which no layout of the library has, so the coefficients go
! through an M_MAJOR copy. A map is copied only if it is not contiguous, or if zbounds or a mask changes it.
  implicit none
  private
  public :: map2alm, map2alm_iterative, alm2map, free_spare

  ! The three routines share these arguments. Any array may be a section, with any bounds, but an array of another shape
  ! is refused, even a larger one. wp is the kind of single or of double precision, and npix is 12 * nsmax**2.
  !
  !   nsmax    integer: the nside.
  !   nlmax    integer: the highest degree.
  !   nmmax    integer: the highest order, from 0 to nlmax.
  !   map      real(wp) (0:npix-1, 1:p), in RING order: T if p is 1, or T, Q and U if p is 3. map2alm and alm2map also
  !            take (0:npix-1). UNSEEN is ordinary data.
  !   alm      complex(wp) (1:p, 0:nlmax, 0:nmmax): T, or T, E and B. Entries with m > l are not read, and are written
  !            as 0.
  !   zbounds  optional, double (1:2). It keeps the rings with z1 < cos(theta) < z2. If z1 >= z2, it keeps those with
  !            cos(theta) > z1 or cos(theta) < z2. The other pixels are not read, and are written as 0.
  !   w8ring   optional, double (1:2*nsmax, 1:1 or 1:3): the weight of each ring, which is 1 plus the result of
  !            healfft_ring_weights. The first column serves every map.
  !   stat     optional, integer: becomes HEALFFT_SUCCESS, or the status of a failure. Without it, a failure prints its
  !            cause and stops the program. A call that is refused writes nothing.
  !   errmsg   optional, character(*): becomes the cause of a failure.
  !
  ! As in HEALPix, the keywords of a map with two dimensions are map_TQU and alm_TGC, and in map2alm also w8ring_TQU.

  ! Analysis, with no iterations.
  !   call map2alm(nsmax, nlmax, nmmax, map, alm [, zbounds, w8ring, stat, errmsg])
  interface map2alm
    module procedure map2alm_t, map2alm_tqu
  end interface

  ! Analysis, refined by iterations over the whole sphere, on the map that mask and zbounds leave. It never changes map.
  !   call map2alm_iterative(nsmax, nlmax, nmmax, iter_order, map, alm [, zbounds, w8ring, mask, stat, errmsg])
  !
  !   iter_order  integer: the number of iterations. It must be 0 if nlmax is above 4 * nsmax, where they diverge.
  !   mask        optional, real(wp) (0:npix-1, 1:q), with q from 1 to 3: factors that multiply the map. The last column
  !               also serves the maps after it. A mask of fewer than 12 rows means no mask.
  interface map2alm_iterative
    module procedure map2alm_iterated
  end interface

  ! Synthesis.
  !   call alm2map(nsmax, nlmax, nmmax, alm, map [, zbounds, stat, errmsg])
  interface alm2map
    module procedure alm2map_t, alm2map_tqu
  end interface

  ! The memory of an earlier call's coefficients. The page faults of a new copy can outlast a transform on a GPU.
  complex(wp), allocatable, save :: spare(:)

contains

  subroutine map2alm_t(nsmax, nlmax, nmmax, map, alm, zbounds, w8ring, stat, errmsg)
    integer(c_int32_t), intent(in) :: nsmax, nlmax, nmmax
    real(wp), intent(in), target :: map(:)
    complex(wp), intent(inout) :: alm(:, :, :)
    real(c_double), intent(in), optional :: zbounds(:), w8ring(:, :)
    integer(c_int32_t), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(wp), pointer :: one_map(:, :)
    one_map(1:size(map, kind=c_int64_t), 1:1) => map
    call map2alm_tqu(nsmax, nlmax, nmmax, one_map, alm, zbounds, w8ring, stat, errmsg)
  end subroutine

  subroutine map2alm_tqu(nsmax, nlmax, nmmax, map_TQU, alm_TGC, zbounds, w8ring_TQU, stat, errmsg)
    integer(c_int32_t), intent(in) :: nsmax, nlmax, nmmax
    real(wp), intent(in) :: map_TQU(:, :)
    complex(wp), intent(inout) :: alm_TGC(:, :, :)
    real(c_double), intent(in), optional :: zbounds(:), w8ring_TQU(:, :)
    integer(c_int32_t), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(alm_job) :: job
    call describe(job, nsmax, nlmax, nmmax, wp, shape(map_TQU, c_int64_t), shape(alm_TGC, c_int64_t), zbounds)
    call take_weights(job, w8ring_TQU)
    if (job%status == HEALFFT_SUCCESS) call analyse(job, map_TQU, alm_TGC)
    call report(job, "map2alm", stat, errmsg)
  end subroutine

  subroutine map2alm_iterated(nsmax, nlmax, nmmax, iter_order, map_TQU, alm_TGC, zbounds, w8ring, mask, stat, errmsg)
    integer(c_int32_t), intent(in) :: nsmax, nlmax, nmmax, iter_order
    real(wp), intent(in) :: map_TQU(:, :)
    complex(wp), intent(inout) :: alm_TGC(:, :, :)
    real(c_double), intent(in), optional :: zbounds(:), w8ring(:, :)
    real(wp), intent(in), optional :: mask(:, :)
    integer(c_int32_t), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(alm_job) :: job
    logical :: is_masked
    call describe(job, nsmax, nlmax, nmmax, wp, shape(map_TQU, c_int64_t), shape(alm_TGC, c_int64_t), zbounds, &
                  iter_order)
    call take_weights(job, w8ring)
    is_masked = present(mask)
    if (is_masked) is_masked = .not. stands_for_none(shape(mask, c_int64_t))
    if (is_masked) then
      call check_mask(job, shape(mask, c_int64_t))
      if (job%status == HEALFFT_SUCCESS) call analyse(job, map_TQU, alm_TGC, mask)
    else if (job%status == HEALFFT_SUCCESS) then
      call analyse(job, map_TQU, alm_TGC)
    end if
    call report(job, "map2alm_iterative", stat, errmsg)
  end subroutine

  subroutine alm2map_t(nsmax, nlmax, nmmax, alm, map, zbounds, stat, errmsg)
    integer(c_int32_t), intent(in) :: nsmax, nlmax, nmmax
    complex(wp), intent(in) :: alm(:, :, :)
    real(wp), intent(inout), target :: map(:)
    real(c_double), intent(in), optional :: zbounds(:)
    integer(c_int32_t), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(wp), pointer :: one_map(:, :)
    one_map(1:size(map, kind=c_int64_t), 1:1) => map
    call alm2map_tqu(nsmax, nlmax, nmmax, alm, one_map, zbounds, stat, errmsg)
  end subroutine

  subroutine alm2map_tqu(nsmax, nlmax, nmmax, alm_TGC, map_TQU, zbounds, stat, errmsg)
    integer(c_int32_t), intent(in) :: nsmax, nlmax, nmmax
    complex(wp), intent(in) :: alm_TGC(:, :, :)
    real(wp), intent(inout) :: map_TQU(:, :)
    real(c_double), intent(in), optional :: zbounds(:)
    integer(c_int32_t), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(alm_job) :: job
    call describe(job, nsmax, nlmax, nmmax, wp, shape(map_TQU, c_int64_t), shape(alm_TGC, c_int64_t), zbounds)
    if (job%status == HEALFFT_SUCCESS) call synthesise(job, alm_TGC, map_TQU)
    call report(job, "alm2map", stat, errmsg)
  end subroutine

  subroutine analyse(job, map, alm, mask)
    type(alm_job), intent(inout) :: job
    real(wp), intent(in), target :: map(0:, :)
    complex(wp), intent(inout) :: alm(:, 0:, 0:)
    real(wp), intent(in), optional :: mask(:, :)
    real(wp), allocatable, target :: packed_map(:, :)
    complex(wp), allocatable, target :: packed_alm(:)
    if (size(job%lengths) == 0) then
      alm = 0
      return
    end if
    call take_memory(job, .not. plan_takes(job, map) .or. present(mask), packed_map, packed_alm)
    if (job%status /= HEALFFT_SUCCESS) return
    if (allocated(packed_map)) then
      call pack_map(job, map, packed_map)
      if (present(mask)) call apply_mask(job, mask, packed_map)
      call run(job, healfft_forward, c_loc(packed_map), c_loc(packed_alm))
    else
      call run(job, healfft_forward, c_loc(map(0, 1)), c_loc(packed_alm))
    end if
    if (job%status == HEALFFT_SUCCESS) call unpack_alm(job, packed_alm, alm)
    call keep_as_spare(packed_alm)
  end subroutine

  subroutine synthesise(job, alm, map)
    type(alm_job), intent(inout) :: job
    complex(wp), intent(in) :: alm(:, 0:, 0:)
    real(wp), intent(inout), target :: map(0:, :)
    real(wp), allocatable, target :: packed_map(:, :)
    complex(wp), allocatable, target :: packed_alm(:)
    if (size(job%lengths) == 0) then
      map = 0
      return
    end if
    call take_memory(job, .not. plan_takes(job, map), packed_map, packed_alm)
    if (job%status /= HEALFFT_SUCCESS) return
    call pack_alm(job, alm, packed_alm)
    if (allocated(packed_map)) then
      call run(job, healfft_inverse, c_loc(packed_alm), c_loc(packed_map))
      if (job%status == HEALFFT_SUCCESS) call unpack_map(job, packed_map, map)
    else
      call run(job, healfft_inverse, c_loc(packed_alm), c_loc(map(0, 1)))
    end if
    call keep_as_spare(packed_alm)
  end subroutine

  logical function plan_takes(job, map)
    type(alm_job), intent(in) :: job
    real(wp), intent(in), target :: map(:, :)
    plan_takes = is_contiguous(map) .and. size(map, kind=c_int64_t) == job%components * sum(job%lengths)
  end function

  subroutine take_memory(job, copies_map, packed_map, packed_alm)
    type(alm_job), intent(inout) :: job
    logical, intent(in) :: copies_map
    real(wp), allocatable, intent(out) :: packed_map(:, :)
    complex(wp), allocatable, intent(out) :: packed_alm(:)
    integer :: stat
    if (copies_map) then
      allocate (packed_map(0:job%pixel_count - 1, job%components), stat=stat)
      call require_memory(job, stat, "map")
    end if
    !$omp critical (healfft_spare_alm)
    call move_alloc(spare, packed_alm)
    !$omp end critical (healfft_spare_alm)
    if (allocated(packed_alm)) then
      if (size(packed_alm, kind=c_int64_t) >= job%components * job%alm_count) return
      deallocate (packed_alm)
    end if
    allocate (packed_alm(job%components * job%alm_count), stat=stat)
    call require_memory(job, stat, "alm")
  end subroutine

  subroutine keep_as_spare(packed_alm)
    complex(wp), allocatable, intent(inout) :: packed_alm(:)
    !$omp critical (healfft_spare_alm)
    call move_alloc(packed_alm, spare)
    !$omp end critical (healfft_spare_alm)
  end subroutine

  subroutine free_spare()
    complex(wp), allocatable :: nothing(:)
    call keep_as_spare(nothing)
  end subroutine

  subroutine pack_alm(job, alm, packed)
    type(alm_job), intent(in) :: job
    complex(wp), intent(in) :: alm(:, 0:, 0:)
    complex(wp), intent(out) :: packed(0:job%alm_count - 1, job%components)
    integer(c_int32_t) :: m, component
    !$omp parallel do schedule(dynamic, 8)
    do m = 0, job%key%mmax
      do component = 1, job%components
        packed(column_start(job, m):column_start(job, m + 1) - 1, component) = alm(component, m:, m)
      end do
    end do
  end subroutine

  subroutine unpack_alm(job, packed, alm)
    type(alm_job), intent(in) :: job
    complex(wp), intent(in) :: packed(0:job%alm_count - 1, job%components)
    complex(wp), intent(inout) :: alm(:, 0:, 0:)
    integer(c_int32_t) :: m, component
    !$omp parallel do schedule(dynamic, 8)
    do m = 0, job%key%mmax
      do component = 1, job%components
        alm(component, :m - 1, m) = 0
        alm(component, m:, m) = packed(column_start(job, m):column_start(job, m + 1) - 1, component)
      end do
    end do
    if (size(alm, 1) > job%components) alm(job%components + 1:, :, :) = 0
  end subroutine

  subroutine pack_map(job, map, packed)
    type(alm_job), intent(in) :: job
    real(wp), intent(in) :: map(0:, :)
    real(wp), intent(out) :: packed(0:job%pixel_count - 1, job%components)
    integer(c_int64_t) :: from, to, last
    integer :: i
    if (sum(job%lengths) < job%pixel_count) call clear(packed)
    !$omp parallel do schedule(dynamic, 8) private(from, to, last)
    do i = 1, size(job%lengths)
      from = job%map_starts(i)
      to = job%plan_starts(i)
      last = job%lengths(i) - 1
      packed(to:to + last, :) = map(from:from + last, :job%components)
    end do
  end subroutine

  ! The mask's last column serves the maps beyond it.
  subroutine apply_mask(job, mask, packed)
    type(alm_job), intent(in) :: job
    real(wp), intent(in) :: mask(0:, :)
    real(wp), intent(inout) :: packed(0:job%pixel_count - 1, job%components)
    integer(c_int64_t) :: from, to, last
    integer :: i, component
    !$omp parallel do schedule(dynamic, 8) private(from, to, last)
    do i = 1, size(job%lengths)
      from = job%map_starts(i)
      to = job%plan_starts(i)
      last = job%lengths(i) - 1
      do component = 1, job%components
        packed(to:to + last, component) = &
          packed(to:to + last, component) * mask(from:from + last, min(component, size(mask, 2)))
      end do
    end do
  end subroutine

  subroutine unpack_map(job, packed, map)
    type(alm_job), intent(in) :: job
    real(wp), intent(in) :: packed(0:job%pixel_count - 1, job%components)
    real(wp), intent(inout) :: map(0:, :)
    integer(c_int64_t) :: from, to, last
    integer :: i
    if (size(packed, kind=c_int64_t) < size(map, kind=c_int64_t)) call clear(map)
    !$omp parallel do schedule(dynamic, 8) private(from, to, last)
    do i = 1, size(job%lengths)
      from = job%plan_starts(i)
      to = job%map_starts(i)
      last = job%lengths(i) - 1
      map(to:to + last, :job%components) = packed(from:from + last, :)
    end do
  end subroutine

  subroutine clear(map)
    real(wp), intent(out) :: map(:, :)
    integer(c_int64_t) :: pixel
    !$omp parallel do
    do pixel = 1, size(map, 1, c_int64_t)
      map(pixel, :) = 0
    end do
  end subroutine
