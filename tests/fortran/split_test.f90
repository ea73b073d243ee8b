! The module healfft_mpi against one process. Run it with mpirun.
program split_test
  use checks
  use healfft_mpi
  use mpi
  implicit none
  integer, parameter :: nside = 8, npix = 12 * nside**2, lmax = 15, nalm = (lmax + 1) * (lmax + 2) / 2
  real(dp), target :: whole_map(npix), map(npix), cl(0:lmax), expected_cl(0:lmax)
  complex(dp), target :: whole_alm(nalm), alm(nalm), expected(nalm), solved(nalm)
  integer(c_int64_t), allocatable, target :: orders(:)
  integer(c_int64_t) :: listed(lmax + 1), count, m
  type(healfft_plan_desc) :: desc
  type(healfft_mpi_options) :: options
  type(healfft_call) :: call
  type(healfft_solve_report) :: reports(1), expected_reports(1)
  type(c_ptr) :: plan, one_process
  integer :: rank, ranks, provided, error

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  desc = healfft_sht_desc(nside, lmax)
  desc%backend = HEALFFT_BACKEND_CPU
  call = healfft_default_call()
  options = healfft_mpi_default_options()
  call expect(healfft_mpi_plan_create(MPI_COMM_NULL, desc, options, plan) /= HEALFFT_SUCCESS, "a null communicator")
  call expect_text(healfft_last_error(), "MPI_COMM_NULL")

  allocate (orders, source=[(m, m=rank, lmax, ranks)])
  options%orders = c_loc(orders)
  options%order_count = size(orders)
  call healfft_check(healfft_mpi_plan_create(MPI_COMM_WORLD, desc, options, plan))
  call healfft_check(healfft_mpi_plan_query(plan, HEALFFT_MPI_THIS_RANK, HEALFFT_MPI_QUERY_ORDER_COUNT, count))
  call healfft_check(healfft_mpi_plan_orders(plan, rank, listed, size(listed, kind=c_int64_t)))
  call expect(count == size(orders) .and. all(listed(:size(orders)) == orders), "this rank's orders")

  whole_map = noise(npix)
  call healfft_check(healfft_mpi_scatter_map(c_null_ptr, plan, 0, c_loc(whole_map), c_loc(map), call))
  call healfft_check(healfft_mpi_forward(c_null_ptr, plan, c_loc(map), c_loc(alm), call))
  call healfft_check(healfft_mpi_gather_alm(c_null_ptr, plan, ranks - 1, c_loc(alm), c_loc(whole_alm), call))
  call healfft_check(healfft_mpi_solve(c_null_ptr, plan, c_loc(map), c_loc(alm), call, healfft_default_solve_options(), &
                                       reports))
  call healfft_check(healfft_mpi_alm2cl(c_null_ptr, plan, c_loc(alm), c_null_ptr, c_loc(cl), call))
  call healfft_mpi_plan_destroy(plan)

  call healfft_check(healfft_plan_create(desc, one_process))
  call healfft_check(healfft_forward(c_null_ptr, one_process, c_loc(whole_map), c_loc(expected), call))
  call healfft_check(healfft_solve(c_null_ptr, one_process, c_loc(whole_map), c_loc(solved), call, &
                                   healfft_default_solve_options(), expected_reports))
  call healfft_check(healfft_alm2cl(c_null_ptr, one_process, c_loc(solved), c_null_ptr, c_loc(expected_cl), call))
  call healfft_plan_destroy(one_process)
  call expect(reports(1)%converged == 1 .and. reports(1)%iterations == expected_reports(1)%iterations, "the report")
  call expect_close(cl, expected_cl, 1e-13_dp, "the spectrum of the split solution")
  if (rank == ranks - 1) call expect_close(whole_alm, expected, 1e-13_dp, "the split analysis")
  call MPI_Finalize(error)
  if (failures > 0) error stop 1
end program
