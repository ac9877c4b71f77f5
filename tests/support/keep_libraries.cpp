// For LeakSanitizer, which reads the process's map again for each frame in a library that is gone. Open MPI's
// plug-ins leave it thousands of those.
extern "C" int dlclose(void* /*library*/)
{
    return 0;
}
