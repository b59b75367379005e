/* A library of Windows 10 that Wine 8 lacks. Whatever is written in Rust, such as safetensors, needs this of it.
 * It is built without a C library, which Zig would take a minute to compile. */

/* RtlGenRandom, under the name by which advapi32 exports it. */
unsigned char SystemFunction036(void *data, unsigned size);

__declspec(dllexport) int ProcessPrng(void *data, unsigned long long size)
{
    return SystemFunction036(data, (unsigned)size);
}

int _DllMainCRTStartup(void *module, unsigned reason, void *reserved)
{
    return 1;
}
