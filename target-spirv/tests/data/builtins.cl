// Checks one or two of each family of builtins. Each of four work-items leaves the line of a check that failed, or 0.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CHECK(condition) if (!(condition)) failed = __LINE__

global atomic_int counter;
global atomic_flag flag;

kernel void test(global uint *out) {
  local float staged[16];
  local atomic_uint total;
  local int legacy;
  uint failed = 0, item = get_local_id(0), one = out[item];
  float two = 2.0f * one;

  CHECK(get_global_size(0) == 4 && get_local_size(3) == 1 && get_global_id(one + 4) == 0 && get_num_groups(one) == 1);
  CHECK(get_work_dim() == 1 && get_global_linear_id() == item && get_global_offset(0) == 0);

  CHECK(max(-(int)one, 1) == 1 && max(-one, 1u) == -1u && abs_diff((char)-100, (char)100) == 200);
  CHECK(all(clamp((int4)(-5, 0, 5, 9), 1, 6) == (int4)(1, 1, 5, 6)) && !any((short2)(1, 2)) && any(-(int)one));
  CHECK(upsample((char)-1, (uchar)2) == -254 && mad_sat((uchar)200, (uchar)2, (uchar)one) == 255 && ctz(8 * one) == 3);
  CHECK(mad_hi(1u << 31, 4u, one) == 3 && rotate(one, 33u) == 2 && bitselect(0xf0u, 0x0fu, 0x3cu) == 0xcc);

  float whole, cosine;
  int exponent;
  CHECK(fract(1.25f * one, &whole) == 0.25f && whole == 1 && modf(-2.5f, &whole) == -0.5f && whole == -2);
  CHECK(frexp(12.0f, &exponent) == 0.75f && exponent == 4 && remquo(7.0f, two, &exponent) == -1 && exponent == 4);
  CHECK(sincos(0.0f, &cosine) == 0 && cosine == 1 && ilogb(8 * two) == 4 && isnan(nan(one)) == 1);
  CHECK(all(ldexp((float2)(1, 3), 2) == (float2)(4, 12)) && all(fmin((float3)(1, 2, 3), two) == (float3)(1, 2, 2)));
  CHECK(all(mix((float2)(0, 4), (float2)(8, 8), 0.5f) == (float2)(4, 6)) && all(step(two, (float2)(1, 3)) == (float2)(0, 1)));
  CHECK(dot((float4)(1, 2, 3, 4), (float4)(two)) == 20 && fabs(distance((float2)(3, 0), (float2)(0, 4)) - 5) < 1e-5f);
  CHECK(all(isless((double2)(1, 3), (double2)(two)) == (long2)(-1, 0)) && signbit(-two) == 1 && isordered(two, NAN) == 0);
  CHECK(all(shuffle((int2)(7, 8), (uint4)(1, 0, 1, 1)) == (int4)(8, 7, 8, 8)) && select(1, 2, one) == 2);

  CHECK(convert_uchar_sat(-(int)one) == 0 && convert_char_sat(200u) == 127 && convert_ulong_sat((char)-1) == 0);
  CHECK(convert_int_sat(1ul << 40) == INT_MAX && convert_long(-one) == 0xffffffff && convert_int_sat(1e20f) == INT_MAX);
  CHECK(convert_int_rtp(1.25f) == 2 && convert_int_rtn(-1.25f) == -2 && convert_uint_sat_rte(2.5f) == 2);
  CHECK(convert_float_rtz(0xffffffffu) == 4294967040.0f && convert_float_rtp(1 + 0x1p-40) > 1);

  float floats[8] = {0};
  half halves[8];
  vstore3((float3)(1, 2, 3), one, floats);
  CHECK(all(vload4(1, floats) == (float4)(2, 3, 0, 0)));
  vstore_half_rtp(1 + 0x1p-20f, 0, halves);
  vstorea_half3((float3)(4, 5, 6), 1, halves);
  CHECK(vload_half(0, halves) == 1 + 0x1p-10f && all(vloada_half3(1, halves) == (float3)(4, 5, 6)));

  if (item == 0) {
    atomic_init(&total, 0);
    legacy = 0;
    atomic_store(&counter, 5);
    int expected = 4;
    CHECK(!atomic_compare_exchange_strong(&counter, &expected, 9) && expected == 5);
    CHECK(atomic_compare_exchange_strong_explicit(&counter, &expected, -9, memory_order_acq_rel, memory_order_acquire));
    CHECK(atomic_fetch_max(&counter, 1) == -9 && atomic_exchange(&counter, 0) == 1);
    CHECK(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
    atomic_flag_clear(&flag);
  }
  work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
  atomic_fetch_add_explicit(&total, item, memory_order_relaxed, memory_scope_work_group);
  atomic_dec(&legacy);
  mem_fence(CLK_LOCAL_MEM_FENCE);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  CHECK(atomic_load(&total) == 6 && legacy == -4);

  CHECK(work_group_scan_exclusive_add(one) == item);
  CHECK(work_group_reduce_min(1 - (int)item) == -2);
  CHECK(work_group_broadcast(item, 2) == 2);
  CHECK(work_group_any(item == 3));
  CHECK(sub_group_reduce_add(one) == get_sub_group_size());

  event_t events[2];
  events[0] = async_work_group_copy(staged, (global float *)out, 2, 0);
  events[one] = async_work_group_strided_copy(staged + 2, (global float *)out, 2, 2, 0);
  wait_group_events(2, events);
  CHECK(as_uint(staged[1]) == 1 && as_uint(staged[3]) == 1);

  uint *anywhere = one ? (uint *)out : &failed;
  CHECK(to_global(anywhere) == out);
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[item] = failed;
}
