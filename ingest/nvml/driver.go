//go:build cgo && linux

package nvml

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/prometheus/procfs"

	"github.com/tachograph/tacho/ingest/internal/format/gpu"
)

// driver is an initialised library. Calling a function that it lacks kills the
// process, so every optional call is guarded by has.
type driver struct {
	nvml.Interface
	warn func(format string, args ...any)
}

func openDriver(library string, warn func(string, ...any)) (*driver, error) {
	d := &driver{Interface: nvml.New(nvml.WithLibraryPath(library)), warn: warn}
	switch result := d.Init(); {
	case result == nvml.SUCCESS:
		return d, nil
	case result == nvml.ERROR_LIBRARY_NOT_FOUND && library == "":
		return nil, noDriverError("no NVIDIA driver on this machine")
	case result == nvml.ERROR_LIBRARY_NOT_FOUND:
		return nil, fmt.Errorf("cannot load %s, given by --nvml-library", library)
	case result == nvml.ERROR_DRIVER_NOT_LOADED:
		return nil, noDriverError("the NVIDIA library is installed, but its driver is not loaded")
	default:
		return nil, fmt.Errorf("start NVML: %s", d.describe(result))
	}
}

// has reports whether the library has any of the symbols.
func (d *driver) has(symbols ...string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool {
		return d.Extensions().LookupSymbol(symbol) == nil
	})
}

func (d *driver) describe(result nvml.Return) string {
	if d.has("nvmlErrorString") {
		return result.Error()
	}
	return fmt.Sprintf("NVML error %d", int(result))
}

func (d *driver) devices() ([]*device, error) {
	count, result := d.DeviceGetCount()
	if result != nvml.SUCCESS {
		return nil, fmt.Errorf("count the GPUs: %s", d.describe(result))
	}
	if count == 0 {
		return nil, noDriverError("the NVIDIA driver sees no GPU")
	}
	devices := make([]*device, count)
	for i := range devices {
		devices[i] = &device{driver: d, index: i}
	}
	return devices, nil
}

// device is one GPU. It keeps its identity once read, so a GPU that falls off
// the bus still gives samples, with unknown readings.
type device struct {
	*driver
	index      int
	handle     nvml.Device
	uuid, name string
}

// ok reports success. A reading that this GPU does not offer is no fault.
func (d *device) ok(what string, result nvml.Return) bool {
	switch result {
	case nvml.SUCCESS:
		return true
	case nvml.ERROR_NOT_SUPPORTED, nvml.ERROR_FUNCTION_NOT_FOUND:
	case nvml.ERROR_GPU_IS_LOST:
		d.warn("GPU %d is lost; its readings are unknown until it is reset", d.index)
	default:
		d.warn("GPU %d: cannot read its %s: %s", d.index, what, d.describe(result))
	}
	return false
}

func (d *device) identify() bool {
	if d.uuid != "" {
		return true
	}
	handle, result := d.DeviceGetHandleByIndex(d.index)
	if !d.ok("handle", result) {
		return false
	}
	uuid, result := handle.GetUUID()
	if !d.ok("UUID", result) {
		return false
	}
	d.handle, d.uuid = handle, uuid
	if d.has("nvmlDeviceGetName") {
		if name, result := handle.GetName(); d.ok("name", result) {
			d.name = name
		}
	}
	return true
}

// read gives a sample without its time, or false for a GPU that never said who it is.
func (d *device) read() (gpu.Sample, bool) {
	if !d.identify() {
		return gpu.Sample{}, false
	}
	s := gpu.Sample{Format: gpu.Format, Index: uint16(d.index), UUID: d.uuid, Name: d.name}
	s.MemoryUsedBytes, s.MemoryTotalBytes = d.memory()
	if d.has("nvmlDeviceGetUtilizationRates") {
		if rates, result := d.handle.GetUtilizationRates(); d.ok("utilization", result) && rates.Gpu <= 100 {
			s.Utilization = new(float64(rates.Gpu) / 100)
		}
	}
	if d.has("nvmlDeviceGetPowerUsage") {
		if milliwatts, result := d.handle.GetPowerUsage(); d.ok("power", result) {
			s.PowerW = new(float64(milliwatts) / 1000)
		}
	}
	if d.has("nvmlDeviceGetTemperature") {
		if celsius, result := d.handle.GetTemperature(nvml.TEMPERATURE_GPU); d.ok("temperature", result) {
			s.TemperatureC = new(float64(celsius))
		}
	}
	s.Processes = d.processes()
	return s, true
}

// memory prefers the second version of the call, which like nvidia-smi leaves
// the driver's own reserve out of what is used.
func (d *device) memory() (used, total *uint64) {
	if d.has("nvmlDeviceGetMemoryInfo_v2") {
		if memory, result := d.handle.GetMemoryInfo_v2(); result == nvml.SUCCESS {
			return &memory.Used, &memory.Total
		}
	}
	if d.has("nvmlDeviceGetMemoryInfo") {
		if memory, result := d.handle.GetMemoryInfo(); d.ok("memory", result) {
			return &memory.Used, &memory.Total
		}
	}
	return nil, nil
}

func (d *device) processes() []gpu.Process {
	const call = "nvmlDeviceGetComputeRunningProcesses"
	if !d.has(call+"_v3", call+"_v2", call) {
		return nil
	}
	running, result := d.handle.GetComputeRunningProcesses()
	if !d.ok("processes", result) {
		return nil
	}
	processes := make([]gpu.Process, len(running))
	for i, info := range running {
		processes[i] = describeProcess(info.Pid)
		if info.UsedGpuMemory != math.MaxUint64 { // NVML_VALUE_NOT_AVAILABLE
			processes[i].MemoryUsedBytes = &info.UsedGpuMemory
		}
	}
	return processes
}

// describeProcess adds what /proc knows, which is nothing when the PID belongs
// to another namespace or has just ended.
func describeProcess(pid uint32) gpu.Process {
	process := gpu.Process{PID: pid}
	proc, err := procfs.NewProc(int(pid))
	if err != nil {
		return process
	}
	stat, err := proc.Stat()
	if err != nil {
		return process
	}
	process.Name = stat.Comm
	if seconds, err := stat.StartTime(); err == nil {
		process.StartedAt = new(time.UnixMilli(int64(math.Round(seconds * 1000))).UTC())
	}
	return process
}
