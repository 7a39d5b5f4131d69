// The stand-in for NCCL: what a collective does when its stream reaches it.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <unistd.h>

#include "base/common.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/nccl_communicator.h"
#include "tests/emulator/machine/shadow.h"
#include "tests/emulator/runtime/memory.h"
#include "tests/emulator/settings.h"

using namespace emulator;

namespace {

struct Type {
    const char *name;
    size_t bytes;
};

struct Buffer {
    const void *start;
    size_t bytes;
};

} // namespace

// By ncclDataType_t.
constexpr Type TYPES[] = {{"int8", 1},    {"uint8", 1},   {"int32", 4},   {"uint32", 4},
                          {"int64", 8},   {"uint64", 8},  {"float16", 2}, {"float32", 4},
                          {"float64", 8}, {"bfloat16", 2}};

static const char *name(const Collective &c) {
    return c.kind == Collective::all_reduce ? "all-reduce" : "all-gather";
}

static Buffer input(const Collective &c) { return {c.send, c.count * TYPES[c.type].bytes}; }

static Buffer output(const Collective &c, int ranks) {
    return {c.receive, input(c).bytes * (c.kind == Collective::all_gather ? ranks : 1)};
}

static bool overlap(Buffer a, Buffer b) {
    return a.bytes && b.bytes && memory_overlaps(a.start, a.bytes, b.start, b.bytes);
}

static void check_emulated(const Collective &c) {
    bool reducible = c.type == ncclFloat32 && (c.reduction == ncclSum || c.reduction == ncclMax);
    if ((int)c.type >= COUNT_OF(TYPES) || (c.kind == Collective::all_reduce && !reducible))
        fault("NCCL: this type or reduction of an %s is not emulated", name(c));
}

static void check_buffer(const Collective &c, const char *role, Buffer buffer, int device) {
    if (buffer.bytes == 0) return;
    if (!memory_is_on_device(buffer.start, buffer.bytes, device))
        fault("NCCL: the %zu bytes of an %s's %s are not within device memory of GPU %d",
              buffer.bytes, name(c), role, device);
    if ((uintptr_t)buffer.start % TYPES[c.type].bytes != 0)
        fault("NCCL: misaligned address of an %s's %s", name(c), role);
}

void emulator::nccl_check_buffers(const ncclComm &comm, const std::vector<Collective> &group) {
    for (const Collective &c : group) check_emulated(c);
    for (const Collective &c : group) {
        Buffer in = input(c), out = output(c, comm.channel.ranks);
        check_buffer(c, "input", in, comm.device);
        check_buffer(c, "output", out, comm.device);
        size_t own_part = c.kind == Collective::all_gather ? comm.channel.rank * in.bytes : 0;
        if (overlap(in, out) && (uintptr_t)in.start != (uintptr_t)out.start + own_part)
            fault("NCCL: an %s's buffers overlap, and not as they would in place", name(c));
        // A group is one operation, whose parts have no order.
        for (const Collective &other : group)
            if (&other != &c &&
                (overlap(out, input(other)) || overlap(out, output(other, comm.channel.ranks))))
                fault("NCCL: an %s's output overlaps another buffer of its group", name(c));
    }
}

// As in a ring, each stretch of the message starts at another rank, and the first at rank 1.
static void reduce(const Channel &channel, ncclRedOp_t reduction, float *out, size_t count) {
    size_t stretch = DIVIDE_UP(count, (size_t)channel.ranks);
    for (size_t start = 0, first = 1; start < count; start += stretch, first++) {
        size_t end = std::min(start + stretch, count);
        for (int turn = 0; turn < channel.ranks; turn++) {
            const auto *in = (const float *)channel.received((first + turn) % channel.ranks).data;
            for (size_t i = start; i < end; i++)
                out[i] = turn == 0              ? in[i]
                         : reduction == ncclSum ? out[i] + in[i]
                                                : fmaxf(out[i], in[i]);
        }
    }
}

// False if the communicator is aborted. `subject` is all that the ranks must agree on.
static bool transfer(Channel &channel, const Collective &c, const std::string &subject) {
    size_t total = input(c).bytes, done = 0;
    do {
        size_t bytes = std::min(total - done, CHUNK_BYTES);
        if (!channel.exchange(subject.c_str(), (const uint8_t *)c.send + done, bytes)) return false;
        for (int rank = 0; rank < channel.ranks; rank++)
            if (subject != channel.received(rank).subject)
                fault("NCCL: the ranks disagree\n  rank %d: %s\n  rank %d: %s", channel.rank,
                      subject.c_str(), rank, channel.received(rank).subject);
        uint8_t *out = (uint8_t *)c.receive + done;
        if (c.kind == Collective::all_reduce)
            reduce(channel, c.reduction, (float *)out, bytes / sizeof(float));
        else
            for (int rank = 0; rank < channel.ranks && bytes; rank++)
                memcpy(out + rank * total, channel.received(rank).data, bytes);
        done += bytes;
    } while (done < total);
    return true;
}

static std::string describe(const Collective &c) {
    const char *reduction = c.reduction == ncclSum ? " (sum)" : " (max)";
    return std::string(name(c)) + (c.kind == Collective::all_reduce ? reduction : "") + " of " +
           std::to_string(c.count) + " " + TYPES[c.type].name;
}

// Before each all-reduce.
static void make_trouble(ncclComm &comm) {
    static int64_t all_reduces;
    const Trouble &trouble = settings().nccl_trouble;
    if (++all_reduces != trouble.all_reduce || comm.channel.rank != trouble.rank) return;
    if (trouble.kind == Trouble::exit) _exit(9);
    if (trouble.kind == Trouble::stall)
        for (;;) pause();
    comm.asynchronous_error = nccl_refuse(ncclRemoteError, "a planted error");
    comm.channel.await_interruption();
}

static void write_log(int rank, const Collective &c, bool captured) {
    if (settings().nccl_log.empty()) return;
    std::string path = settings().nccl_log + "." + std::to_string(rank);
    FILE *file = fopen(path.c_str(), "ae");
    if (!file) fault("cannot append to %s", path.c_str());
    fprintf(file, "%s %zu %s\n", name(c), input(c).bytes, captured ? "graph" : "stream");
    if (fclose(file) != 0) fault("cannot append to %s", path.c_str());
}

void emulator::nccl_run(ncclComm_t comm, const std::vector<Collective> &group, uint64_t launch,
                        bool captured) {
    std::shared_ptr<void> hold = nccl_hold(comm);
    Channel &channel = comm->channel;
    nccl_check_buffers(*comm, group); // a graph may outlive them
    size_t place = 0;
    for (const Collective &c : group) {
        if (c.kind == Collective::all_reduce && !channel.interrupted()) make_trouble(*comm);
        memory_unlock(c.send);
        memory_unlock(c.receive);
        machine::shadow_mark_written(c.receive, output(c, channel.ranks).bytes);
        std::string subject = describe(c) + (captured ? " from a graph" : " from a stream") +
                              ", part " + std::to_string(++place) + " of " +
                              std::to_string(group.size()) + " of launch " + std::to_string(launch);
        if (transfer(channel, c, subject)) write_log(channel.rank, c, captured);
        else if (c.count > 0) memset(c.receive, 0xff, output(c, channel.ranks).bytes);
    }
}
