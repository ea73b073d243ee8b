#include "src/coupling/march_list.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>
#include <utility>

namespace healfft::core {
namespace {

using Spins = std::pair<int32_t, int32_t>;

// Rounding grows about as the depth to the power of |spin1| + |spin2|; see docs/algorithms.md.
bool needs_restart(Spins spins, int32_t depth) {
  return std::abs(spins.first) + std::abs(spins.second) > 4 && depth > 4096;
}

// With the monic polynomials p_l = norm_l d^l_ab in 2x: 2x p_l = p_(l+1) + centre_l p_l + down_l p_(l-1).
Harmonics make_harmonics(Spins spins, int32_t length, Backend& backend) {
  const auto [a, b] = spins;
  const int32_t first = std::max(std::abs(a), std::abs(b));
  std::vector<DoubleDouble> tables(size_t{3} * length);
  DoubleDouble* down = tables.data();
  DoubleDouble* centre = down + length;
  DoubleDouble* norm = centre + length;
  DoubleDouble product{1};
  for (int32_t l = first; l < length; ++l) {
    const double square = static_cast<double>(l) * l;
    if (l > first) {
      down[l] = DoubleDouble{4 * (square - a * a)} * DoubleDouble{square - b * b} /
                (DoubleDouble{square} * DoubleDouble{4 * square - 1});
      product = product * down[l];
    }
    if (a * b != 0) centre[l] = DoubleDouble{2.0 * a * b} / DoubleDouble{square + l};
    norm[l] = square_root(DoubleDouble{2.0 * l + 1} * product);
  }
  const DoubleDouble* uploaded = backend.upload(tables);
  return {a, b, first, uploaded, uploaded + length, uploaded + 2 * length};
}

class Lister {
 public:
  Lister(MarchExtent extent, Backend& backend) : extent_(extent), backend_(backend) {}

  void add(const healfft_coupling_form& form) {
    const Spins columns{form.pure1 != 0 ? 0 : form.spin1, form.pure2 != 0 ? 0 : form.spin2};
    const Spins rows{columns.first + form.mask_spin1, columns.second + form.mask_spin2};
    matrices_.push_back({{side(form, rows, columns), side(form, columns, rows)}, form.pure1 + form.pure2});
  }

  MarchList upload() const {
    const bool has_restarts = std::ranges::any_of(marches_, &March::restarts);
    return {extent_,      backend_.upload(marches_), static_cast<int32_t>(marches_.size()), planes_,
            has_restarts, backend_.upload(matrices_)};
  }

 private:
  MatrixSide side(const healfft_coupling_form& form, Spins along, Spins across) {
    const auto [place, is_new] = places_.try_emplace({form.spectrum, along, across}, marches_.size());
    if (is_new) {
      // A 3j symbol whose orders are all 0 has no odd terms.
      const bool has_odd = (along.first != 0 || across.first != 0) && (along.second != 0 || across.second != 0);
      marches_.push_back({harmonics(along), harmonics(across), form.spectrum, planes_, has_odd ? 2 : 1,
                          int32_t{needs_restart(along, extent_.depth)}});
      planes_ += marches_.back().planes;
    }
    const March& march = marches_[place->second];
    return {march.rows.norm, form.parity != HEALFFT_PARITY_ODD ? march.even_plane : kNoPlane,
            form.parity != HEALFFT_PARITY_EVEN && march.planes == 2 ? march.even_plane + 1 : kNoPlane};
  }

  Harmonics harmonics(Spins spins) {
    const auto [place, is_new] = harmonics_.try_emplace(spins);
    if (is_new) place->second = make_harmonics(spins, extent_.end(0) + AdvanceMarches::kSteps, backend_);
    return place->second;
  }

  MarchExtent extent_;
  Backend& backend_;
  std::map<Spins, Harmonics> harmonics_;
  std::map<std::tuple<int32_t, Spins, Spins>, size_t> places_;
  std::vector<March> marches_;
  std::vector<Matrix> matrices_;
  int32_t planes_ = 0;
};

}  // namespace

MarchList list_marches(const CouplingSpec& spec, Backend& backend) {
  const auto [depth, width] = std::minmax(spec.rows.degrees, spec.columns.degrees);
  Lister lister({depth, width}, backend);
  for (const healfft_coupling_form& form : spec.forms) lister.add(form);
  return lister.upload();
}

}  // namespace healfft::core
