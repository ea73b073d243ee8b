#include "support/grid.h"

#include <algorithm>
#include <deque>
#include <mutex>

namespace healfft_test {
namespace {

template <class T>
const T* data_or_null(const std::vector<T>& array) {
  return array.empty() ? nullptr : array.data();
}

template <class T>
void print_array(std::ostream& out, const char* name, const std::vector<T>& array) {
  constexpr size_t kMostPrinted = 24;
  if (array.empty()) return;
  out << ", ." << name << " = {";
  for (size_t i = 0; i < std::min(array.size(), kMostPrinted); ++i) out << (i == 0 ? "" : ", ") << array[i];
  out << (array.size() > kMostPrinted ? ", ...}" : "}");
}

}  // namespace

int64_t Grid::length_of(int64_t ring) const {
  if (!lengths.empty()) return lengths[ring];
  return kind == HEALFFT_GRID_OCTAHEDRAL ? 20 + 4 * std::min(ring, ring_count - 1 - ring) : ring_length;
}

std::ostream& operator<<(std::ostream& out, const Grid& grid) {
  out << "{.kind = " << grid.kind << ", .ring_count = " << grid.ring_count << ", .ring_length = " << grid.ring_length
      << ", .phi0 = " << grid.phi0;
  print_array(out, "thetas", grid.thetas);
  print_array(out, "lengths", grid.lengths);
  print_array(out, "phi0s", grid.phi0s);
  print_array(out, "offsets", grid.offsets);
  print_array(out, "weights", grid.weights);
  out << ", .pixel_count = " << grid.pixel_count << ", .quadrature = " << grid.quadrature
      << ", .aliases = " << grid.aliases;
  print_array(out, "mmaxes", grid.mmaxes);
  return out << "}";
}

const KeptGrid* kept(const Grid& grid) {
  static std::mutex mutex;
  static std::deque<KeptGrid> grids;
  const std::scoped_lock lock(mutex);
  // Equal grids are one, so that the reference works out their rings once.
  const auto found = std::ranges::find(grids, grid, &KeptGrid::fields);
  if (found != grids.end()) return &*found;
  KeptGrid& made = grids.emplace_back(KeptGrid{healfft_grid_of(grid.kind, grid.ring_count, grid.ring_length), grid});
  made.phi0 = grid.phi0;
  made.thetas = data_or_null(made.fields.thetas);
  made.lengths = data_or_null(made.fields.lengths);
  made.phi0s = data_or_null(made.fields.phi0s);
  made.offsets = data_or_null(made.fields.offsets);
  made.weights = data_or_null(made.fields.weights);
  made.pixel_count = grid.pixel_count;
  made.quadrature = grid.quadrature;
  made.aliases = grid.aliases;
  made.mmaxes = data_or_null(made.fields.mmaxes);
  return &made;
}

}  // namespace healfft_test
