/* healfft_mpi: one spherical harmonic transform, split over the ranks of an MPI communicator. See docs/mpi.md.
 *
 * A rank holds some rings of each map and some orders m of each set of coefficients. Its map is its whole rings in
 * ascending order, with no gaps, and its coefficients are its whole m columns in ascending order, one component after
 * another. HEALPix's rings count from 1, and those of any other grid from 0, as in the lists of its healfft_grid.
 *
 * A function marked "collective" is called by every rank of the plan, in the same order, and blocks: when it returns,
 * this rank's work is done, on a GPU too. The others neither communicate nor wait.
 *
 * A collective call checks its arguments and takes its memory first. If any rank fails there, or the ranks' calls do
 * not match, nothing is written; every rank gets the same status, and a healfft_last_error that names the cause and
 * the rank. A later failure reaches every rank too, but leaves all outputs undefined. Only a rank that cannot reach the
 * others fails alone: one with a NULL plan, a null communicator, no running MPI, or libraries of two releases. */
#ifndef HEALFFT_HEALFFT_MPI_H
#define HEALFFT_HEALFFT_MPI_H

#include "healfft.h"

/* Define this to do without <mpi.h>, and so without healfft_mpi_plan_create. */
#ifndef HEALFFT_MPI_OMIT_MPI_H
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct healfft_mpi_plan healfft_mpi_plan;

/* The memory that MPI is given. */
enum {
  HEALFFT_MPI_EXCHANGE_AUTO = 0,   /* DIRECT, unless this is a CUDA plan and the MPI cannot confirm that CUDA is on */
  HEALFFT_MPI_EXCHANGE_DIRECT = 1, /* the workspace: for a CUDA plan, the MPI must be CUDA-aware */
  HEALFFT_MPI_EXCHANGE_STAGED = 2  /* a copy in host memory that the plan holds, pinned for a CUDA plan */
};

/* Grows like the structs of healfft.h. Start from the helper below: all zeros is not the default.
 * Either every rank gives its rings or none does, and likewise its orders. Together the ranks' lists must hold each
 * ring, and each m, exactly once. A list may be empty. Lists are host memory, and the plan keeps copies. */
typedef struct healfft_mpi_options {
  uint32_t struct_size;
  int32_t exchange;      /* may differ from rank to rank */
  const int64_t* rings;  /* this rank's, ascending */
  int64_t ring_count;    /* -1: the library deals out pairs of rings for equal work */
  const int64_t* orders; /* this rank's m, ascending, from 0 ... mmax */
  int64_t order_count;   /* -1: the library deals them out for equal work */
} healfft_mpi_options;

/* The defaults: the library chooses the split and the exchange. */
void healfft_mpi_options_init(healfft_mpi_options* options, size_t size);
static inline healfft_mpi_options healfft_mpi_default_options(void) {
  healfft_mpi_options options;
  healfft_mpi_options_init(&options, sizeof options);
  return options;
}

/* Collective over `comm`, an intracommunicator. The plan talks on a duplicate of it, so `comm` may then be freed.
 * `desc` describes the whole transform, and is the same on every rank but for `device` and `threads`. It is an SHT
 * on any grid, of any field but COMPLEX. Its ordering and layout are those of whole arrays: a share is always ring by
 * ring, and M_MAJOR unless the layout is REAL_PACKED. `options` may be NULL for the defaults. A plan runs one
 * collective call at a time, from any thread that may call MPI. */
#ifndef HEALFFT_MPI_OMIT_MPI_H
healfft_status healfft_mpi_plan_create(MPI_Comm comm, const healfft_plan_desc* desc, const healfft_mpi_options* options,
                                       healfft_mpi_plan** plan);
#endif
/* The same, from a Fortran handle: the INTEGER of `use mpi`, comm%MPI_VAL of `use mpi_f08`, or mpi4py's py2f(). */
healfft_status healfft_mpi_plan_create_fortran(int64_t comm, const healfft_plan_desc* desc,
                                               const healfft_mpi_options* options, healfft_mpi_plan** plan);
/* Collective; waits for the device, then frees. After MPI_Finalize it still frees the memory. Accepts NULL. */
void healfft_mpi_plan_destroy(healfft_mpi_plan* plan);

/* Any rank may ask about any `rank` of the communicator, or about itself with this. */
enum { HEALFFT_MPI_THIS_RANK = -1 };

/* The keys are these, and HEALFFT_QUERY_FORWARD_IN_BYTES, _FORWARD_OUT_BYTES, _PLAN_BYTES, _DEVICE, _FLOPS and
 * _BACKEND, which give that rank's share. */
enum {
  HEALFFT_MPI_QUERY_RING_COUNT = 1000,
  HEALFFT_MPI_QUERY_ORDER_COUNT = 1001,
  HEALFFT_MPI_QUERY_PIXEL_COUNT = 1002,    /* in one map component */
  HEALFFT_MPI_QUERY_ALM_COUNT = 1003,      /* elements in one coefficient component; REAL_PACKED counts reals */
  HEALFFT_MPI_QUERY_SENT_BYTES = 1004,     /* to other ranks, in one transform of one item from map to a_lm */
  HEALFFT_MPI_QUERY_RECEIVED_BYTES = 1005, /* from them; the other way round, the two swap */
  HEALFFT_MPI_QUERY_EXCHANGE = 1006,       /* EXCHANGE_DIRECT or EXCHANGE_STAGED */
  HEALFFT_MPI_QUERY_STAGING_BYTES = 1007,  /* the host memory of EXCHANGE_STAGED, which PLAN_BYTES leaves out */
  HEALFFT_MPI_QUERY_ITEMS_PER_PASS = 1008  /* the most batch items that share a pass; the same on all ranks */
};
healfft_status healfft_mpi_plan_query(const healfft_mpi_plan* plan, int32_t rank, int32_t key, int64_t* value);
/* Write a rank's list to host memory with room for `capacity` values; too little room is refused. */
healfft_status healfft_mpi_plan_rings(const healfft_mpi_plan* plan, int32_t rank, int64_t* rings, int64_t capacity);
healfft_status healfft_mpi_plan_orders(const healfft_mpi_plan* plan, int32_t rank, int64_t* orders, int64_t capacity);
/* Likewise, for each of the PIXEL_COUNT or ALM_COUNT elements of a rank's component, its index in a whole one. */
healfft_status healfft_mpi_plan_pixel_indices(const healfft_mpi_plan* plan, int32_t rank, int64_t* indices,
                                              int64_t capacity);
healfft_status healfft_mpi_plan_alm_indices(const healfft_mpi_plan* plan, int32_t rank, int64_t* indices,
                                            int64_t capacity);

/* Enough on this rank for any function below but healfft_mpi_solve, with these call options. */
healfft_status healfft_mpi_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes);

/* Collective. The operators of healfft.h on this rank's share of the arrays; an array of which it holds nothing may be
 * NULL. pixel_factors covers this rank's pixels, and l_factors every l. `batch` and `iterations` are the same on every
 * rank; the rest of `call` is the rank's own. Work is ordered after that already on `stream`, which must not be under
 * capture. Each transform exchanges its ring modes once, and each iteration twice more.
 * Bits may change with the split, and as healfft.h says; never from run to run. */
healfft_status healfft_mpi_forward(healfft_stream stream, const healfft_mpi_plan* plan, const void* in, void* out,
                                   const healfft_call* call);
healfft_status healfft_mpi_inverse(healfft_stream stream, const healfft_mpi_plan* plan, const void* in, void* out,
                                   const healfft_call* call);
healfft_status healfft_mpi_forward_adjoint(healfft_stream stream, const healfft_mpi_plan* plan, const void* in,
                                           void* out, const healfft_call* call);
healfft_status healfft_mpi_inverse_adjoint(healfft_stream stream, const healfft_mpi_plan* plan, const void* in,
                                           void* out, const healfft_call* call);

/* Collective. healfft_solve on this rank's share of the arrays; every rank gets the same reports. `batch` and the
 * options are the same on every rank, but for the monitor: any rank may have one, and it stops them all. Either every
 * rank that holds pixels gives pixel_factors or none does, and likewise l_factors among those that hold orders. */
healfft_status healfft_mpi_solve(healfft_stream stream, const healfft_mpi_plan* plan, const void* map, void* alm,
                                 const healfft_call* call, const healfft_solve_options* options,
                                 healfft_solve_report* reports);
healfft_status healfft_mpi_solve_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes);

/* Collective. healfft_alm2cl of the ranks' shares together: every rank gets the whole spectra in `cl`. `batch` is the
 * same on every rank, and either every rank that holds orders gives `other` or none does. */
healfft_status healfft_mpi_alm2cl(healfft_stream stream, const healfft_mpi_plan* plan, const void* alm,
                                  const void* other, double* cl, const healfft_call* call);

/* Collective. Copy all components between the whole arrays on rank `root` and every rank's share, the root's too.
 * Both are in the plan's memory space, which for CUDA includes pinned and managed memory; with HOST_ARRAYS, both are
 * host memory and never reach the GPU. Only the root's `whole` is used, and a gather zeroes what no rank holds:
 * pixels in no ring, and DENSE entries with m > l. They take the call's batch, strides and workspace, and refuse its
 * other flags and its factors. `root` and `batch` are the same on every rank. */
healfft_status healfft_mpi_scatter_map(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                       const void* whole, void* share, const healfft_call* call);
healfft_status healfft_mpi_gather_map(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                      const void* share, void* whole, const healfft_call* call);
healfft_status healfft_mpi_scatter_alm(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                       const void* whole, void* share, const healfft_call* call);
healfft_status healfft_mpi_gather_alm(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                      const void* share, void* whole, const healfft_call* call);

#ifdef __cplusplus
}
#endif
#endif
