/* bcryptprimitives.dll, which Wine 8 lacks. Go and Rust programs call its ProcessPrng when they start. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, (ULONG)count); }
