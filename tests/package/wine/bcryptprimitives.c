/* A library of Windows 10 that Wine 8 lacks. Whatever is written in Rust, such as safetensors, needs this of it. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size)
{
    return RtlGenRandom(data, (ULONG)size);
}
