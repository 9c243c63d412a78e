/* Clocks, ids and the pinning of the module on Windows. */
#include "os/system.h"

#ifdef _WIN32

#include "os/wide_windows.h"

uint64_t lcg_clock(void) {
    LARGE_INTEGER now, rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    uint64_t ticks = (uint64_t)now.QuadPart, each_second = (uint64_t)rate.QuadPart;
    return ticks / each_second * 1000000000 + ticks % each_second * 1000000000 / each_second;
}

static uint64_t nanoseconds(FILETIME time) {
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

uint64_t lcg_time_of_day(void) {
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return lcg_time_of(now);
}

uint64_t lcg_thread_cpu_time(void) {
    FILETIME began, ended, kernel = {0}, user = {0};
    GetThreadTimes(GetCurrentThread(), &began, &ended, &kernel, &user);
    return nanoseconds(kernel) + nanoseconds(user);
}

void lcg_sleep(unsigned milliseconds) {
    Sleep(milliseconds);
}

uintptr_t lcg_thread_id(void) {
    return GetCurrentThreadId();
}

long lcg_process_id(void) {
    return (long)GetCurrentProcessId();
}

long lcg_user_id(void) {
    return 0;
}

void lcg_pin_module(void) {
    static const wchar_t landmark;
    HMODULE module;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       &landmark, &module);
}

#endif
