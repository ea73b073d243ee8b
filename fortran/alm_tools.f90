! The transforms of Fortran HEALPix's module alm_tools, on its arrays. See docs/fortran.md.
! alm_tools.inc describes the arguments of map2alm, map2alm_iterative and alm2map.
! The uses stay out of the included file, where CMake would not see them when it orders the build.
module healfft_alm_tools_f32
  use, intrinsic :: iso_c_binding, only: wp => c_float
  use healfft
  use healfft_alm_job
  include "alm_tools.inc"
end module

module healfft_alm_tools_f64
  use, intrinsic :: iso_c_binding, only: wp => c_double
  use healfft
  use healfft_alm_job
  include "alm_tools.inc"
end module

module healfft_alm_tools
  use healfft, only: HEALFFT_BACKEND_AUTO, HEALFFT_BACKEND_CPU, HEALFFT_BACKEND_CUDA
  use healfft_alm_tools_f32, free_f32_spare => free_spare
  use healfft_alm_tools_f64, free_f64_spare => free_spare
  use healfft_plan_cache, only: destroy_idle_plans, healfft_alm_tools_set_backend => set_backend
  implicit none
  private
  public :: map2alm, map2alm_iterative, alm2map, healfft_alm_tools_set_backend, healfft_alm_tools_free
  public :: HEALFFT_BACKEND_AUTO, HEALFFT_BACKEND_CPU, HEALFFT_BACKEND_CUDA

contains

  ! Frees the plans and the memory that are kept between calls. A plan that another thread is using stays.
  subroutine healfft_alm_tools_free()
    call destroy_idle_plans()
    call free_f32_spare()
    call free_f64_spare()
  end subroutine
end module
