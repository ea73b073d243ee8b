! healfft_mpi.h for Fortran 2008. A communicator is its integer handle, so this needs no module of MPI's.
module healfft_mpi
  use healfft
  use healfft_mpi_header
  implicit none

contains

  ! Makes a split plan, as the C function of this name does, and returns the status. Every rank of `comm` must call it.
  !   comm     the integer of `use mpi`, or comm%MPI_VAL of `use mpi_f08`.
  !   desc     the whole transform.
  !   options  how to split it. Pass healfft_mpi_default_options() to let the library choose.
  !   plan     becomes this rank's part of the plan. Free it with healfft_mpi_plan_destroy.
  integer(c_int32_t) function healfft_mpi_plan_create(comm, desc, options, plan) result(status)
    integer, intent(in) :: comm
    type(healfft_plan_desc), intent(in) :: desc
    type(healfft_mpi_options), intent(in) :: options
    type(c_ptr), intent(out) :: plan
    status = healfft_mpi_plan_create_fortran(int(comm, c_int64_t), desc, options, plan)
  end function
end module
