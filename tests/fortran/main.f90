! Usage: healfft_fortran_tests GROUP cpu|cuda. It exits with 77 if the group cannot run here.
program main
  use alm_tools_test
  use api_test
  use checks
  use healfft
  use healfft_alm_tools
  use wmap_test
  implicit none
  character(20) :: group, backend_name, gpu_required
  type(c_ptr) :: plan

  call get_command_argument(1, group)
  call get_command_argument(2, backend_name)
  call get_environment_variable("HEALFFT_REQUIRE_GPU", gpu_required)
  backend = merge(HEALFFT_BACKEND_CUDA, HEALFFT_BACKEND_CPU, backend_name == "cuda")
  if (healfft_backend_available(backend) == 0) then
    if (backend_name == "cuda" .and. gpu_required == "1") error stop "HEALFFT_REQUIRE_GPU=1, but there is no GPU"
    call skip(healfft_last_error())
  end if
  call healfft_alm_tools_set_backend(backend)

  select case (group)
  case ("api")
    call test_api()
  case ("alm_tools")
    call test_alm_tools()
  case ("wmap")
    call test_wmap()
  case ("no_stat")
    call fail_without_stat()
  case ("check")
    call healfft_check(healfft_plan_create(healfft_sht_desc(0, 0), plan))
    call expect(.false., "the program went on")
  case default
    error stop "no such group"
  end select
  if (failures > 0) error stop 1
  print "(a)", "PASSED"
end program
