// Choosing a back end, and allocating, copying and converting in its memory.
#include <algorithm>
#include <bit>
#include <cstring>

#include "support/checks.h"
#include "support/device.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

TEST(AutoBackend, TakesTheGpuIfThereIsOne) {
  const bool has_gpu = healfft_backend_available(HEALFFT_BACKEND_CUDA) != 0;
  const bool has_any = has_gpu || healfft_backend_available(HEALFFT_BACKEND_CPU) != 0;
  ASSERT_EQ(healfft_backend_available(HEALFFT_BACKEND_AUTO), has_any ? 1 : 0);
  if (!has_any) return;
  const Plan plan(to_desc({.lmax = 5}, HEALFFT_BACKEND_AUTO));
  EXPECT_EQ(plan.query(HEALFFT_QUERY_BACKEND), has_gpu ? HEALFFT_BACKEND_CUDA : HEALFFT_BACKEND_CPU);
  EXPECT_EQ(plan.query(HEALFFT_QUERY_DEVICE) >= 0, has_gpu);
}

HEALFFT_SUITE(SmallMemoryHelpers, on_both({{"f64", {.lmax = 3}}, {"f32", {.lmax = 3, .precision = HEALFFT_F32}}}));

TEST_P(SmallMemoryHelpers, CopyThereAcrossAndBack) {
  const Plan plan(backend(), spec());
  const Stream stream(backend());
  for (const size_t bytes : {0U, 1U, 262'145U, 9'000'001U}) {
    const Values values = random_values(static_cast<int64_t>(bytes / sizeof(double)) + 1, bytes);
    std::byte unset{};
    void* first = &unset;
    void* second = &unset;
    check(healfft_allocate(stream.get(), plan.get(), bytes, &first));
    check(healfft_allocate(stream.get(), plan.get(), bytes, &second));
    EXPECT_EQ(first == nullptr, bytes == 0);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % 256, 0U);
    const Buffer back(backend(), bytes, {.memory = Memory::kOrdinary, .misaligned = true});
    check(healfft_copy(stream.get(), plan.get(), values.data(), first, bytes));
    check(healfft_copy(stream.get(), plan.get(), first, second, bytes));
    check(healfft_free(stream.get(), plan.get(), first));
    check(healfft_copy(stream.get(), plan.get(), second, back.data(), bytes));
    check(healfft_free(stream.get(), plan.get(), second));
    check(healfft_wait(stream.get(), plan.get()));
    EXPECT_EQ(std::memcmp(back.data(), values.data(), bytes), 0) << bytes;
    EXPECT_TRUE(back.guards_intact());
  }
}

TEST_P(SmallMemoryHelpers, MemoryOutlastsThePlanThatGaveIt) {
  void* memory = nullptr;
  check(healfft_allocate(nullptr, Plan(backend(), spec()).get(), sizeof(double), &memory));
  const Plan later(backend(), spec());
  const double sent = 2.5;
  double received = 0;
  check(healfft_copy(nullptr, later.get(), &sent, memory, sizeof sent));
  check(healfft_copy(nullptr, later.get(), memory, &received, sizeof sent));
  check(healfft_free(nullptr, later.get(), memory));
  EXPECT_EQ(received, sent);
}

template <class Number>
void expect_conversions(const Plan& plan, int32_t number_type, Random& random) {
  for (int draw = 0; draw < 12; ++draw) {
    healfft_host_array array = healfft_host_array_of(number_type, nullptr, random.pick({1, 77, 150'001}));
    array.is_complex = random.pick({0, 1});
    array.swap_bytes = random.pick({0, 1});
    const int64_t parts = 1 + array.is_complex;
    const auto element = static_cast<int64_t>(parts * sizeof(Number));
    array.byte_stride = random.pick<int64_t>({0, 0, element + 3, -element, -2 * element});
    const int64_t stride = array.byte_stride == 0 ? element : array.byte_stride;
    std::vector<std::byte> bytes(1 + array.count * std::abs(stride));
    std::byte* first = &bytes[1] + (stride < 0 ? (1 - array.count) * stride : 0);
    std::vector<uint8_t> mask(array.count);
    array.data = first;
    array.mask = random.one_in(2) ? mask.data() : nullptr;
    array.fill = 0.5;

    Values expected;
    for (int64_t i = 0; i < array.count * parts; ++i) {
      const auto number =
          static_cast<Number>(static_cast<Number>(random.between(-(int64_t{1} << 61), int64_t{1} << 61)) / 3);
      std::byte* at = first + i / parts * stride + i % parts * sizeof number;
      std::memcpy(at, &number, sizeof number);
      if (array.swap_bytes != 0) std::reverse(at, at + sizeof number);
      const bool masked = array.mask != nullptr && i / parts % 5 == 0;
      mask[i / parts] = masked ? 7 : 0;
      const double value =
          plan.spec().precision == HEALFFT_F32 ? static_cast<float>(number) : static_cast<double>(number);
      const double fill = i % parts == 0 ? array.fill : 0;
      expected.push_back(masked ? fill : value);
    }
    Array out(plan.backend(), {plan.spec().precision, array.count * parts}, {.misaligned = true});
    check(healfft_convert(nullptr, plan.get(), &array, out.buffer().data()));
    EXPECT_TRUE(same_bits(out.read(), expected)) << "type " << number_type << ", draw " << draw;
  }
}

TEST_P(SmallMemoryHelpers, ConvertEveryType) {
  const Plan plan(backend(), spec());
  Random random(3);
  expect_conversions<double>(plan, HEALFFT_NUMBER_F64, random);
  expect_conversions<float>(plan, HEALFFT_NUMBER_F32, random);
  expect_conversions<int8_t>(plan, HEALFFT_NUMBER_I8, random);
  expect_conversions<uint8_t>(plan, HEALFFT_NUMBER_U8, random);
  expect_conversions<int16_t>(plan, HEALFFT_NUMBER_I16, random);
  expect_conversions<uint16_t>(plan, HEALFFT_NUMBER_U16, random);
  expect_conversions<int32_t>(plan, HEALFFT_NUMBER_I32, random);
  expect_conversions<uint32_t>(plan, HEALFFT_NUMBER_U32, random);
  expect_conversions<int64_t>(plan, HEALFFT_NUMBER_I64, random);
  expect_conversions<uint64_t>(plan, HEALFFT_NUMBER_U64, random);
}

// Writes a table into a buffer of the host, and reads it again.
template <class Number>
void expect_table_there_and_back(const Plan& plan, healfft_host_array array) {
  const int64_t parts = 1 + array.is_complex;
  const int64_t reach = array.rows * std::abs(array.row_byte_stride) + array.count * std::abs(array.byte_stride);
  std::vector<std::byte> expected(2 * reach + 1, std::byte{0x55});
  std::vector<std::byte> written = expected;
  Values packed(array.rows * array.count * parts);
  for (int64_t i = 0; i < std::ssize(packed); ++i) {
    const auto number = static_cast<Number>(std::is_integral_v<Number> ? (int64_t{1} << 60) + i : i - 7);
    packed[i] =
        std::is_integral_v<Number> ? std::bit_cast<double>(static_cast<int64_t>(number)) : static_cast<double>(number);
    std::byte* at = &expected[reach + 1] + i / parts / array.count * array.row_byte_stride +
                    i / parts % array.count * array.byte_stride + i % parts * sizeof number;
    std::memcpy(at, &number, sizeof number);
    if (array.swap_bytes != 0) std::reverse(at, at + sizeof number);
  }
  const int32_t named = array.packed_type == HEALFFT_PACKED_F32 ? HEALFFT_F32 : HEALFFT_F64;
  Array device(plan.backend(),
               {array.packed_type == HEALFFT_PACKED_AS_PLAN ? plan.spec().precision : named, std::ssize(packed)});
  device.write(packed);
  array.data = &written[reach + 1];
  check(healfft_convert_back(nullptr, plan.get(), device.buffer().data(), &array));
  EXPECT_EQ(std::memcmp(written.data(), expected.data(), written.size()), 0);
  device.buffer().clear();
  check(healfft_convert(nullptr, plan.get(), &array, device.buffer().data()));
  EXPECT_TRUE(device.holds(packed));
}

TEST_P(SmallMemoryHelpers, ConvertTablesThereAndBack) {
  const Plan plan(backend(), spec());
  Random random(4);
  // Two columns of three, a transpose, packed rows, long rows backwards, one row, and one column.
  const std::vector<std::array<int64_t, 4>> tables = {{40'001, 3, 2, 1},   {2, 1, 40'001, 2}, {9'000, 5, 5, 1},
                                                      {700, -205, 99, -2}, {1, 0, 77, 3},     {50'000, -2, 1, 1}};
  for (const auto& [rows, row_stride, count, stride] : tables) {
    for (const int32_t type : {HEALFFT_NUMBER_F64, HEALFFT_NUMBER_F32, HEALFFT_NUMBER_I64}) {
      healfft_host_array array = healfft_host_array_of(type, nullptr, count);
      array.is_complex = random.pick({0, 1});
      array.swap_bytes = random.pick({0, 0, 1});
      const int64_t element = (1 + array.is_complex) * (type == HEALFFT_NUMBER_F32 ? 4 : 8);
      array.rows = rows;
      array.row_byte_stride = row_stride * element;
      array.byte_stride = stride * element;
      array.packed_type =
          type == HEALFFT_NUMBER_I64 ? int64_t{HEALFFT_PACKED_I64} : random.between(0, HEALFFT_PACKED_F32);
      SCOPED_TRACE(testing::Message() << rows << " rows of " << count << ", type " << type);
      if (type == HEALFFT_NUMBER_F64) expect_table_there_and_back<double>(plan, array);
      if (type == HEALFFT_NUMBER_F32) expect_table_there_and_back<float>(plan, array);
      if (type == HEALFFT_NUMBER_I64) expect_table_there_and_back<int64_t>(plan, array);
    }
  }
}

TEST_P(SmallMemoryHelpers, ConvertRepeatsARowUnderAMask) {
  const Plan plan(backend(), spec());
  const std::array<int16_t, 2> row = {-3, 4};
  const std::array<uint8_t, 6> mask = {0, 0, 0, 1, 0, 0};
  healfft_host_array array = healfft_host_array_of(HEALFFT_NUMBER_I16, row.data(), 2);
  array.rows = 3;
  array.mask = mask.data();
  array.fill = 9;
  Array out(backend(), {spec().precision, 6});
  check(healfft_convert(nullptr, plan.get(), &array, out.buffer().data()));
  EXPECT_EQ(out.read(), (Values{-3, 4, -3, 9, -3, 4}));
}

HEALFFT_SUITE(BadMemoryHelpers, on_both());

TEST_P(BadMemoryHelpers, AreRefusedByName) {
  const Plan plan(backend(), spec());
  Buffer out(backend(), 64);
  out.clear();
  const Values values(8);
  void* memory = nullptr;
  EXPECT_TRUE(is_refusal(healfft_allocate(nullptr, nullptr, 8, &memory), {"plan", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_allocate(nullptr, plan.get(), 8, nullptr), {"memory", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_allocate(nullptr, plan.get(), SIZE_MAX, &memory), {"bytes"}));
  EXPECT_TRUE(is_refusal(healfft_wait(nullptr, nullptr), {"plan", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_copy(nullptr, plan.get(), nullptr, out.data(), 8), {"in", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_copy(nullptr, plan.get(), values.data(), nullptr, 8), {"out", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_copy(nullptr, plan.get(), out.data(), out.data() + 4, 8), {"overlaps"}));

  const auto convert = [&](auto spoil) {
    healfft_host_array array = healfft_host_array_of(HEALFFT_NUMBER_F64, values.data(), 8);
    spoil(array);
    return healfft_convert(nullptr, plan.get(), &array, out.data());
  };
  EXPECT_TRUE(is_refusal(convert([](auto& array) { array.number_type = 10; }), {"number_type", "10"}));
  EXPECT_TRUE(is_refusal(convert([](auto& array) { array.count = -1; }), {"count", "-1"}));
  EXPECT_TRUE(is_refusal(convert([](auto& array) { array.byte_stride = INT64_MIN; }), {"byte_stride"}));
  EXPECT_TRUE(is_refusal(convert([](auto& array) { array.data = nullptr; }), {"data", "NULL"}));
  EXPECT_TRUE(is_refusal(convert([](auto& array) { array.is_complex = 2; }), {"is_complex", "2"}));
  EXPECT_TRUE(is_refusal(convert([&](auto& array) { array.data = out.data(); }), {"data"}));
  EXPECT_TRUE(is_refusal(convert([](auto& array) { array.rows = -1; }), {"rows", "-1"}));
  EXPECT_TRUE(is_refusal(convert([](auto& array) { array.rows = INT64_MAX; }), {"rows"}));
  EXPECT_TRUE(
      is_refusal(convert([](auto& array) { array.packed_type = HEALFFT_PACKED_I64; }), {"packed_type", "integers"}));

  Values kept(8);
  const auto convert_back = [&](auto spoil) {
    healfft_host_array array = healfft_host_array_of(HEALFFT_NUMBER_F64, kept.data(), 4);
    spoil(array);
    return healfft_convert_back(nullptr, plan.get(), out.data(), &array);
  };
  const std::array<uint8_t, 4> mask{};
  EXPECT_TRUE(is_refusal(convert_back([&](auto& array) { array.mask = mask.data(); }), {"mask"}));
  EXPECT_TRUE(is_refusal(convert_back([](auto& array) { array.number_type = HEALFFT_NUMBER_I32; }), {"number_type"}));
  EXPECT_TRUE(is_refusal(convert_back([](auto& array) { array.byte_stride = 4; }), {"byte_stride", "overlap"}));
  EXPECT_TRUE(is_refusal(convert_back([](auto& array) { array.rows = 2; }), {"row_byte_stride", "overlap"}));
  EXPECT_EQ(kept, values);
  EXPECT_TRUE(out.is_clear());
  EXPECT_EQ(memory, nullptr);
}

}  // namespace
}  // namespace healfft_test
