#pragma once

#include "gpu_utils/cuda/library.h"

#include <cuda.h>

#include <memory>

namespace quadrille {

/// The part of the CUDA driver API that we use. Every driver from 12.0 on has all of it, unless noted.
struct CudaDriver {
    /// Such as "CUDA_ERROR_NO_DEVICE (no CUDA-capable device is detected)".
    static std::string describe(void* library, CUresult result);

    void* library = loadLibrary("libcuda.so.1");

    LIBRARY_CALL(init, cuInit);
    LIBRARY_CALL(getVersion, cuDriverGetVersion);
    LIBRARY_CALL(countDevices, cuDeviceGetCount);
    LIBRARY_CALL(getDevice, cuDeviceGet);
    LIBRARY_CALL(getName, cuDeviceGetName);
    LIBRARY_CALL(getUuid, cuDeviceGetUuid_v2); // this one tells the partitions of a card apart
    LIBRARY_CALL(getAttribute, cuDeviceGetAttribute);
    LIBRARY_CALL(getLinkAttribute, cuDeviceGetP2PAttribute);
    LIBRARY_CALL(getTotalMemory, cuDeviceTotalMem);

    LIBRARY_CALL(getContextState, cuDevicePrimaryCtxGetState);
    LIBRARY_CALL(setContextFlags, cuDevicePrimaryCtxSetFlags);
    LIBRARY_CALL(retainContext, cuDevicePrimaryCtxRetain);
    LIBRARY_CALL(releaseContext, cuDevicePrimaryCtxRelease);
    LIBRARY_CALL(setCurrent, cuCtxSetCurrent);
    LIBRARY_CALL(getPriorities, cuCtxGetStreamPriorityRange);
    LIBRARY_CALL(createStream, cuStreamCreateWithPriority);
    LIBRARY_CALL(waitInStream, cuStreamWaitEvent);
    LIBRARY_CALL(destroyStream, cuStreamDestroy);
    LIBRARY_CALL(synchronize, cuStreamSynchronize);
    LIBRARY_CALL(getCurrent, cuCtxGetCurrent);
    LIBRARY_CALL(getCurrentDevice, cuCtxGetDevice);
    LIBRARY_CALL(describePointer, cuPointerGetAttributes);
    LIBRARY_CALL(getContextOfStream, cuStreamGetCtx);
    LIBRARY_CALL(getCaptureStatus, cuStreamIsCapturing);

#if CUDA_VERSION >= 12050
    // For green contexts, which earlier drivers lack.
    LIBRARY_CALL(getCores, cuDeviceGetDevResource);
    LIBRARY_CALL(splitCores, cuDevSmResourceSplitByCount);
    LIBRARY_CALL(describeCores, cuDevResourceGenerateDesc);
    LIBRARY_CALL(createGreenContext, cuGreenCtxCreate);
    LIBRARY_CALL(destroyGreenContext, cuGreenCtxDestroy);
    LIBRARY_CALL(createGreenStream, cuGreenCtxStreamCreate);
#endif

    LIBRARY_CALL(allocate, cuMemAlloc);
    LIBRARY_CALL(release, cuMemFree);
    LIBRARY_CALL(allocateFromPool, cuMemAllocAsync);
    LIBRARY_CALL(releaseToPool, cuMemFreeAsync);
    LIBRARY_CALL(getFreeMemory, cuMemGetInfo);
    LIBRARY_CALL(allocatePinned, cuMemAllocHost);
    LIBRARY_CALL(releasePinned, cuMemFreeHost);
    LIBRARY_CALL(write, cuMemcpyHtoDAsync);
    LIBRARY_CALL(read, cuMemcpyDtoHAsync);
    LIBRARY_CALL(copy, cuMemcpyDtoDAsync);
    LIBRARY_CALL(fillBytes, cuMemsetD8Async);
    LIBRARY_CALL(fillWords, cuMemsetD32Async);
    LIBRARY_CALL(getIpcHandle, cuIpcGetMemHandle);
    LIBRARY_CALL(openIpcHandle, cuIpcOpenMemHandle);
    LIBRARY_CALL(closeIpcHandle, cuIpcCloseMemHandle);

    LIBRARY_CALL(loadModule, cuModuleLoadData);
    LIBRARY_CALL(unloadModule, cuModuleUnload);
    LIBRARY_CALL(getFunction, cuModuleGetFunction);
    LIBRARY_CALL(launch, cuLaunchKernel);

    LIBRARY_CALL(beginCapture, cuStreamBeginCapture);
    LIBRARY_CALL(endCapture, cuStreamEndCapture);
    LIBRARY_CALL(destroyGraph, cuGraphDestroy);
    LIBRARY_CALL(instantiate, cuGraphInstantiateWithFlags);
    LIBRARY_CALL(destroyInstance, cuGraphExecDestroy);
    LIBRARY_CALL(launchGraph, cuGraphLaunch);

#if CUDA_VERSION >= 12040
    // For branches, which earlier drivers lack.
    LIBRARY_CALL(createCondition, cuGraphConditionalHandleCreate);
    LIBRARY_CALL(addNode, cuGraphAddNode_v2);
    LIBRARY_CALL(describeCapture, cuStreamGetCaptureInfo_v3);
    LIBRARY_CALL(continueCaptureAfter, cuStreamUpdateCaptureDependencies_v2);
    LIBRARY_CALL(beginCaptureInto, cuStreamBeginCaptureToGraph);
#endif

    LIBRARY_CALL(createEvent, cuEventCreate);
    LIBRARY_CALL(destroyEvent, cuEventDestroy);
    LIBRARY_CALL(recordEvent, cuEventRecord);
    LIBRARY_CALL(waitForEvent, cuEventSynchronize);
    // Recent headers rename this one to a _v2 that early 12.x drivers lack.
    LibraryCall<CUresult(float*, CUevent, CUevent)> elapsedTime{library, "cuEventElapsedTime", describe};
};

/// A handle, with the driver's function that destroys it.
template <typename Handle>
using CudaOwned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

} // namespace quadrille
