/**
 * @file
 * One spherical harmonic transform, split over the ranks of an MPI communicator. Link `libhealfft_mpi` to use it.
 * For a guide, see `docs/mpi.md`. The rules of c/calls.h apply, except as stated here.
 *
 * **Shares.** Each rank holds some rings of a map, and some orders m of the coefficients. That part is its *share*. A
 * share of a map is the rank's whole rings in ascending order, with no gaps, whatever the plan's ordering or the grid's
 * offsets. A share of coefficients is the rank's orders in ascending order, each with all its degrees. It is laid out
 * as #HEALFFT_ALM_M_MAJOR, unless the plan's layout is #HEALFFT_ALM_REAL_PACKED. The components follow each other, as
 * usual. A rank that holds no rings, or no orders, may pass NULL for that array.
 *
 * **Collective functions.** Every rank of the plan must call a collective function, and all must make such calls in the
 * same order. The function blocks: when it returns, this rank's work is done, on a GPU too. Its work follows what is
 * already on `stream`, which must not be under capture. A plan runs one collective call at a time, from any thread that
 * may call MPI. The other functions neither communicate nor wait.
 *
 * **Host arrays.** Any rank may pass #HEALFFT_HOST_ARRAYS. A scatter or a gather then leaves its arrays on the host,
 * and the solver moves one item at a time to the GPU. The other functions move the rank's share of the whole batch, so
 * that must fit on its GPU.
 *
 * **Failures.** A collective function first checks its arguments and takes its memory. If any rank fails there, or the
 * ranks' calls do not match, nothing is written and the plan stays usable. Every rank then gets the same status, and a
 * healfft_last_error() that names the cause and the rank. A later failure reaches every rank too, but leaves all
 * outputs undefined. An error from MPI is #HEALFFT_ERROR_BACKEND_FAILURE.
 *
 * A rank that cannot reach the others fails alone, and they wait for it. That happens if it passes a NULL plan or a
 * null communicator, if MPI is not running, or if its two libraries come from different releases.
 *
 * **Repeatability.** The bits of a result may change with the split, but never from run to run.
 *
 * To compile without `<mpi.h>`, define `HEALFFT_MPI_OMIT_MPI_H` before you include this header. That leaves out only
 * healfft_mpi_plan_create().
 */
#ifndef HEALFFT_HEALFFT_MPI_H
#define HEALFFT_HEALFFT_MPI_H

#include "healfft.h"

#ifndef HEALFFT_MPI_OMIT_MPI_H
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** One rank's part of a split plan, from healfft_mpi_plan_create(). */
typedef struct healfft_mpi_plan healfft_mpi_plan;

/** The values of healfft_mpi_options::exchange: which memory MPI sends from and receives into. */
enum {
  /**
   * Direct for a CPU plan, and for a CUDA plan if MPI confirms that its CUDA support is on. Otherwise staged. MPICH and
   * Open MPI 5 can confirm that, but Open MPI 4 cannot.
   */
  HEALFFT_MPI_EXCHANGE_AUTO = 0,
  /**
   * The workspace. With a CUDA plan, the MPI must be CUDA-aware, and a workspace that you pass must come from
   * `cudaMalloc`, not from healfft_allocate(). If you pass none, the plan takes one from `cudaMalloc` and keeps it.
   */
  HEALFFT_MPI_EXCHANGE_DIRECT = 1,
  /** A copy in host memory, which the plan holds. It is pinned for a CUDA plan. */
  HEALFFT_MPI_EXCHANGE_STAGED = 2
};

/**
 * How to split a plan. Start from healfft_mpi_default_options(), since a struct of zeros is not the default.
 *
 * By default, the library deals out the rings and the orders so that the ranks have equal work. To choose the rings
 * yourself, give a list on every rank. Together the lists must hold each ring exactly once. The same goes for the
 * orders. For speed, keep each ring with its mirror image, and keep the orders in aligned runs of four.
 *
 * The lists are in host memory, and the plan copies them.
 */
typedef struct healfft_mpi_options {
  /** The size of this struct, which healfft_mpi_options_init() sets. */
  uint32_t struct_size;
  /** One of the `HEALFFT_MPI_EXCHANGE_` constants. The default is #HEALFFT_MPI_EXCHANGE_AUTO. Ranks may differ. */
  int32_t exchange;
  /** This rank's rings, in ascending order. Those of HEALPix count from 1, and those of any other grid from 0. */
  const int64_t* rings;
  /** The length of `rings`, which may be 0. With -1, the default, the library chooses, and `rings` must be NULL. */
  int64_t ring_count;
  /** This rank's orders, in ascending order, from 0 to `mmax`. */
  const int64_t* orders;
  /** The length of `orders`, which may be 0. With -1, the default, the library chooses, and `orders` must be NULL. */
  int64_t order_count;
} healfft_mpi_options;

/**
 * Writes the defaults into the options. This is for languages that cannot call the inline
 * healfft_mpi_default_options().
 *
 * @param[out] options The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_mpi_options_init(healfft_mpi_options* options, size_t size);

/** Returns the default options, with which the library chooses the split and the exchange. */
static inline healfft_mpi_options healfft_mpi_default_options(void) {
  healfft_mpi_options options;
  healfft_mpi_options_init(&options, sizeof options);
  return options;
}

#ifndef HEALFFT_MPI_OMIT_MPI_H
/**
 * Makes a split plan. Collective over `comm`.
 *
 * @param comm An intracommunicator. The plan talks on a duplicate of it, so its messages never meet yours, and you may
 * free `comm` afterwards.
 * @param desc The whole transform: an SHT on any grid, with no list of `rings` or `orders`, and with any field but a
 * complex one. Its ordering and layout are those of the whole arrays that the plan scatters and gathers. It must be the
 * same on every rank, except for `device` and `threads`. Set those two if ranks share a node.
 * @param options How to split the plan, or NULL for the defaults.
 * @param[out] plan This rank's part. Free it with healfft_mpi_plan_destroy().
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(4, 8);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_mpi_plan* plan = NULL;
 * healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, NULL, &plan);  // after MPI_Init
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * int64_t pixels = 0;  // of this rank
 * healfft_mpi_plan_query(plan, HEALFFT_MPI_THIS_RANK, HEALFFT_MPI_QUERY_PIXEL_COUNT, &pixels);
 * double map[192], cl[9];  // room for any share
 * double complex alm[45];
 * for (int64_t p = 0; p < pixels; ++p) map[p] = 1;
 *
 * healfft_mpi_forward(NULL, plan, map, alm, &call);
 * healfft_mpi_alm2cl(NULL, plan, alm, NULL, cl, &call);
 * assert(fabs(cl[0] - 4 * acos(-1)) < 1e-12);  // on every rank
 * healfft_mpi_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_mpi_plan_create(MPI_Comm comm, const healfft_plan_desc* desc, const healfft_mpi_options* options,
                                       healfft_mpi_plan** plan);
#endif

/**
 * Like healfft_mpi_plan_create(), but takes the communicator's Fortran handle. Collective.
 *
 * @param comm The integer of `use mpi`, `comm%MPI_VAL` of `use mpi_f08`, or the result of `py2f` in mpi4py.
 * @param desc,options,plan As for healfft_mpi_plan_create().
 */
healfft_status healfft_mpi_plan_create_fortran(int64_t comm, const healfft_plan_desc* desc,
                                               const healfft_mpi_options* options, healfft_mpi_plan** plan);

/**
 * Waits for the device, and then frees a split plan. Collective. After `MPI_Finalize`, it still frees the memory.
 *
 * @param plan A split plan, or NULL.
 */
void healfft_mpi_plan_destroy(healfft_mpi_plan* plan);

/** A special value of the argument `rank`. */
enum { HEALFFT_MPI_THIS_RANK = -1 /**< The rank that makes the call. */ };

/** The keys that healfft_mpi_plan_query() adds to those of healfft_plan_query(). */
enum {
  /** The number of the rank's rings. */
  HEALFFT_MPI_QUERY_RING_COUNT = 1000,
  /** The number of its orders. */
  HEALFFT_MPI_QUERY_ORDER_COUNT = 1001,
  /** The elements in one component of its share of a map. */
  HEALFFT_MPI_QUERY_PIXEL_COUNT = 1002,
  /** The elements in one component of its share of coefficients. They are real for #HEALFFT_ALM_REAL_PACKED. */
  HEALFFT_MPI_QUERY_ALM_COUNT = 1003,
  /** The bytes that it sends to other ranks in the analysis of one item. It receives as many in a synthesis. */
  HEALFFT_MPI_QUERY_SENT_BYTES = 1004,
  /** The bytes that it receives from them in the analysis of one item. It sends as many in a synthesis. */
  HEALFFT_MPI_QUERY_RECEIVED_BYTES = 1005,
  /** #HEALFFT_MPI_EXCHANGE_DIRECT or #HEALFFT_MPI_EXCHANGE_STAGED: the exchange that it uses. */
  HEALFFT_MPI_QUERY_EXCHANGE = 1006,
  /** The bytes of host memory that it holds for a staged exchange. #HEALFFT_QUERY_PLAN_BYTES does not count them. */
  HEALFFT_MPI_QUERY_STAGING_BYTES = 1007,
  /** The most batch items that go through the transform together. It is the same on all ranks. */
  HEALFFT_MPI_QUERY_ITEMS_PER_PASS = 1008
};

/**
 * Reads one fact about a rank's part of the plan. Any rank may ask about any other.
 *
 * @param rank A rank of the communicator, or #HEALFFT_MPI_THIS_RANK.
 * @param key One of the `HEALFFT_MPI_QUERY_` constants, or one of the `HEALFFT_QUERY_` constants. The sizes and the
 * operations of the second kind are then those of that rank's share.
 * @param[out] value The fact.
 */
healfft_status healfft_mpi_plan_query(const healfft_mpi_plan* plan, int32_t rank, int32_t key, int64_t* value);

/**
 * Lists the rings that a rank holds.
 *
 * @param rank A rank of the communicator, or #HEALFFT_MPI_THIS_RANK.
 * @param[out] rings The list, in host memory. Its length is #HEALFFT_MPI_QUERY_RING_COUNT.
 * @param capacity The room in `rings`, in elements. Too little is refused.
 */
healfft_status healfft_mpi_plan_rings(const healfft_mpi_plan* plan, int32_t rank, int64_t* rings, int64_t capacity);

/**
 * Lists the orders that a rank holds.
 *
 * @param rank A rank of the communicator, or #HEALFFT_MPI_THIS_RANK.
 * @param[out] orders The list, in host memory. Its length is #HEALFFT_MPI_QUERY_ORDER_COUNT.
 * @param capacity The room in `orders`, in elements. Too little is refused.
 */
healfft_status healfft_mpi_plan_orders(const healfft_mpi_plan* plan, int32_t rank, int64_t* orders, int64_t capacity);

/**
 * Lists where each pixel of a rank's share lies in one component of a whole map.
 *
 * @param rank A rank of the communicator, or #HEALFFT_MPI_THIS_RANK.
 * @param[out] indices The list, in host memory. Its length is #HEALFFT_MPI_QUERY_PIXEL_COUNT.
 * @param capacity The room in `indices`, in elements. Too little is refused.
 */
healfft_status healfft_mpi_plan_pixel_indices(const healfft_mpi_plan* plan, int32_t rank, int64_t* indices,
                                              int64_t capacity);

/**
 * Lists where each element of a rank's share lies in one component of the whole coefficients.
 *
 * @param rank A rank of the communicator, or #HEALFFT_MPI_THIS_RANK.
 * @param[out] indices The list, in host memory. Its length is #HEALFFT_MPI_QUERY_ALM_COUNT.
 * @param capacity The room in `indices`, in elements. Too little is refused.
 */
healfft_status healfft_mpi_plan_alm_indices(const healfft_mpi_plan* plan, int32_t rank, int64_t* indices,
                                            int64_t capacity);

/**
 * Computes the size of this rank's workspace for the four transforms, healfft_mpi_alm2cl(), the scatters and the
 * gathers.
 *
 * @param[out] bytes The size.
 */
healfft_status healfft_mpi_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes);

/**
 * Analysis, as in healfft_forward(), on the ranks' shares. Collective.
 *
 * The ranks exchange their ring modes once, and twice more for each iteration.
 *
 * @param in This rank's share of the maps.
 * @param[out] out Its share of the coefficients.
 * @param call Takes what healfft_forward() takes, with a workspace from healfft_mpi_workspace_size(). `pixel_factors`
 * covers only this rank's pixels, and `l_factors` covers every degree. `batch` and `iterations` must be the same on
 * every rank. The rest may differ.
 */
healfft_status healfft_mpi_forward(healfft_stream stream, const healfft_mpi_plan* plan, const void* in, void* out,
                                   const healfft_call* call);

/**
 * Synthesis, as in healfft_inverse(), on the ranks' shares. Collective.
 *
 * @param in This rank's share of the coefficients.
 * @param[out] out Its share of the maps.
 * @param call As for healfft_mpi_forward().
 */
healfft_status healfft_mpi_inverse(healfft_stream stream, const healfft_mpi_plan* plan, const void* in, void* out,
                                   const healfft_call* call);

/**
 * Applies the adjoint of healfft_mpi_forward(). Collective.
 *
 * @param in This rank's share of the coefficients.
 * @param[out] out Its share of the maps.
 * @param call As for healfft_mpi_forward().
 */
healfft_status healfft_mpi_forward_adjoint(healfft_stream stream, const healfft_mpi_plan* plan, const void* in,
                                           void* out, const healfft_call* call);

/**
 * Applies the adjoint of healfft_mpi_inverse(). Collective.
 *
 * @param in This rank's share of the maps.
 * @param[out] out Its share of the coefficients.
 * @param call As for healfft_mpi_forward().
 */
healfft_status healfft_mpi_inverse_adjoint(healfft_stream stream, const healfft_mpi_plan* plan, const void* in,
                                           void* out, const healfft_call* call);

/**
 * Least-squares analysis, as in healfft_solve(), on the ranks' shares. Collective.
 *
 * @param map This rank's share of the maps.
 * @param[out] alm Its share of the coefficients. A warm start reads it first.
 * @param call Takes what healfft_solve() takes, with a workspace from healfft_mpi_solve_workspace_size(). `batch` must
 * be the same on every rank. Of the ranks that hold pixels, either all or none must pass `pixel_factors`. Of those that
 * hold orders, either all or none must pass `l_factors`.
 * @param options The solver's options, or NULL. They must be the same on every rank, except for the monitor. Any rank
 * may have a monitor, and one that asks to stop stops all ranks.
 * @param[out] reports One report for each batch item, in host memory, or NULL. Every rank gets the same reports.
 */
healfft_status healfft_mpi_solve(healfft_stream stream, const healfft_mpi_plan* plan, const void* map, void* alm,
                                 const healfft_call* call, const healfft_solve_options* options,
                                 healfft_solve_report* reports);

/**
 * Computes the size of this rank's workspace for healfft_mpi_solve().
 *
 * @param[out] bytes The size.
 */
healfft_status healfft_mpi_solve_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes);

/**
 * Computes spectra, as in healfft_alm2cl(), from the shares of all ranks together. Collective.
 *
 * Filters and Gaussian draws need no other rank. For those, make an ordinary plan with #HEALFFT_TRANSFORM_NONE and this
 * rank's `orders`. A rank with no orders must skip them, since a description with no list means every order.
 *
 * @param alm This rank's share of the coefficients.
 * @param other Its share of a second batch, or NULL. Of the ranks that hold orders, either all or none must pass it.
 * @param[out] cl The whole spectra, `[spectra][lmax + 1]`, on every rank.
 * @param call Takes #HEALFFT_ACCUMULATE and a workspace from healfft_mpi_workspace_size(). `batch` must be the same on
 * every rank.
 */
healfft_status healfft_mpi_alm2cl(healfft_stream stream, const healfft_mpi_plan* plan, const void* alm,
                                  const void* other, double* cl, const healfft_call* call);

/**
 * Sends each rank its share of the whole maps that one rank has. Collective.
 *
 * The data move in pieces of at most 4 MiB, so the root needs no second copy. With a CUDA plan, a whole array that does
 * not fit on the GPU may be in pinned or managed memory.
 *
 * @param root The rank that has the whole maps. It must be the same on every rank.
 * @param whole `[components][pixels]`, in the plan's ordering. Only the root's is read, and the others may pass NULL.
 * @param[out] share This rank's share. The root gets one too.
 * @param call Takes a workspace from healfft_mpi_workspace_size(). `batch` must be the same on every rank.
 */
healfft_status healfft_mpi_scatter_map(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                       const void* whole, void* share, const healfft_call* call);

/**
 * Collects the ranks' shares into whole maps on one rank: the reverse of healfft_mpi_scatter_map(). Collective.
 *
 * @param root,call As for healfft_mpi_scatter_map().
 * @param share This rank's share.
 * @param[out] whole `[components][pixels]`, in the plan's ordering, with 0 in the holes of a grid. Only the root's is
 * written, and the others may pass NULL.
 */
healfft_status healfft_mpi_gather_map(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                      const void* share, void* whole, const healfft_call* call);

/**
 * Sends each rank its share of the whole coefficients that one rank has. Collective.
 *
 * @param root,call As for healfft_mpi_scatter_map().
 * @param whole `[components][nalm]`, in the plan's layout. Only the root's is read, and the others may pass NULL.
 * @param[out] share This rank's share. The root gets one too.
 */
healfft_status healfft_mpi_scatter_alm(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                       const void* whole, void* share, const healfft_call* call);

/**
 * Collects the ranks' shares into whole coefficients on one rank: the reverse of healfft_mpi_scatter_alm(). Collective.
 *
 * @param root,call As for healfft_mpi_scatter_map().
 * @param share This rank's share.
 * @param[out] whole `[components][nalm]`, in the plan's layout. A dense layout gets 0 where `m > l`. Only the root's is
 * written, and the others may pass NULL.
 */
healfft_status healfft_mpi_gather_alm(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                      const void* share, void* whole, const healfft_call* call);

#ifdef __cplusplus
}
#endif
#endif
