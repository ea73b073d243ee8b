#include "mpi/settings.hpp"

#include <stdexcept>

namespace bench {
namespace {

constexpr const char* kUsage = R"(usage: mpirun -n RANKS healfft_mpi_bench [OPTION]...
  --cpu, --cuda       the back end; the default is --cuda
  --nside N           2048
  --lmax L            2 nside
  --tqu, --f32        a polarised map; single precision
  --iterations I      of each analysis; 0
  --threads T         of each CPU rank; 1
  --repeats R         calls in a median; 5
  --direct, --staged  force the exchange's path
  --unsplit           one process with an ordinary plan: run it without mpirun)";

}  // namespace

Settings read_settings(const std::vector<std::string>& arguments) {
  Settings settings;
  healfft_plan_desc& desc = settings.desc;
  desc.threads = 1;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& option = *next++;
    const auto number = [&] {
      if (next == arguments.end() || next->find_first_not_of("0123456789") != std::string::npos) {
        throw std::runtime_error(kUsage);
      }
      return std::stoi(*next++);
    };
    if (option == "--cpu" || option == "--cuda") {
      desc.backend = option == "--cpu" ? HEALFFT_BACKEND_CPU : HEALFFT_BACKEND_CUDA;
    } else if (option == "--nside") {
      desc.nside = number();
    } else if (option == "--lmax") {
      desc.lmax = number();
    } else if (option == "--tqu") {
      desc.field = HEALFFT_FIELD_TQU;
      desc.spin = 2;
    } else if (option == "--f32") {
      desc.precision = HEALFFT_F32;
    } else if (option == "--iterations") {
      settings.call.iterations = number();
    } else if (option == "--threads") {
      desc.threads = number();
    } else if (option == "--repeats") {
      settings.repeats = number();
    } else if (option == "--direct" || option == "--staged") {
      settings.options.exchange = option == "--direct" ? HEALFFT_MPI_EXCHANGE_DIRECT : HEALFFT_MPI_EXCHANGE_STAGED;
    } else if (option == "--unsplit") {
      settings.unsplit = true;
    } else {
      throw std::runtime_error(kUsage);
    }
  }
  if (settings.repeats == 0) throw std::runtime_error(kUsage);
  if (desc.lmax < 0) desc.lmax = 2 * desc.nside;
  return settings;
}

}  // namespace bench
