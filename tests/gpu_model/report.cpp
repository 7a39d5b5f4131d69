#include "tests/gpu_model/report.h"

#include <algorithm>
#include <cmath>

extern "C" {
#include "base/text.h"
}

namespace model {

constexpr size_t PROFILED_KERNELS = 3, PROFILED_LINES = 12, TABLE_ROWS = 20;
constexpr double PROFILED_SHARE = 0.1;

// The innermost line of a kernel's own code, and not of a wrapper or a header that all share.
static std::string own_line(const std::vector<std::string> &lines) {
    for (const std::string &line : lines)
        if (line.find("include/") == std::string::npos && line.rfind("kernels/device/", 0) != 0)
            return line;
    return lines.empty() ? "no line" : lines.back();
}

static json_t *describe_lines(const Tally &tally) {
    const std::vector<std::vector<std::string>> lines = source_lines(*tally.program);
    std::map<std::string, Profile> by_line;
    Profile all = {};
    for (size_t i = 0; i < lines.size(); i++)
        for (Profile *sums : {&by_line[own_line(lines[i])], &all}) {
            const Profile &each = tally.latest.profile[i];
            sums->executions += each.executions, sums->lanes += each.lanes;
            sums->cycles += each.cycles;
        }
    std::vector<std::pair<std::string, Profile>> sorted(by_line.begin(), by_line.end());
    std::stable_sort(sorted.begin(), sorted.end(), [](const auto &a, const auto &b) {
        return a.second.cycles > b.second.cycles;
    });
    sorted.resize(std::min(sorted.size(), PROFILED_LINES));
    json_t *rows = json_array();
    for (const auto &[line, sums] : sorted)
        if (sums.cycles > 0)
            json_array_append_new(rows,
                                  json_pack("{s:s, s:f, s:f, s:f}", "line", line.c_str(),
                                            "time_share", sums.cycles / all.cycles,
                                            "instruction_share", sums.executions / all.executions,
                                            "active_lanes", sums.lanes / sums.executions));
    return rows;
}

static json_t *number(double value) {
    return value == std::floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

// Times and counts are the means of one launch.
static json_t *describe_kernel(const Kind &kind, const Tally &tally, int64_t iterations,
                               double all_microseconds) {
    json_t *row = json_pack("{s:s, s:I, s:i, s:o, s:f, s:f}", "name", kind.name.c_str(), "blocks",
                            (json_int_t)kind.blocks, "threads", kind.threads, "count",
                            number(tally.launches / (double)iterations), "microseconds",
                            tally.time(LIKELY) / tally.launches - LIKELY.gap, "share",
                            tally.time(LIKELY) / all_microseconds);
    for (int i = 0; i < COUNTS; i++)
        json_object_set_new(row, COUNT_NAMES[i],
                            number(std::round(tally.counts[i] / tally.launches)));
    if (!tally.program) return row;
    json_t *busy = json_object();
    for (int i = 0; i < PIPES; i++)
        json_object_set_new(busy, PIPE_NAMES[i], json_real(tally.latest.busy[i]));
    json_object_update_new(
        row, json_pack("{s:f, s:i, s:i, s:i, s:i, s:o}", "active_lanes",
                       tally.counts[THREAD_INSTRUCTIONS] / tally.counts[INSTRUCTIONS], "registers",
                       tally.program->registers, "stack_bytes", tally.program->frame_bytes,
                       "shared_bytes", (int)kind.shared_bytes, "occupancy", tally.latest.occupancy,
                       "busy", busy));
    return row;
}

json_t *describe(const char *config, const Card &card, const Work &work, const Recorder &recorder,
                 bool lines) {
    std::vector<const std::pair<const Kind, Tally> *> sorted;
    double launches = 0, all = 0;
    for (const auto &entry : recorder.tallies) {
        if (entry.second.launches > 0) sorted.push_back(&entry);
        launches += entry.second.launches, all += entry.second.time(LIKELY);
    }
    std::stable_sort(sorted.begin(), sorted.end(), [](const auto *a, const auto *b) {
        return a->second.time(LIKELY) > b->second.time(LIKELY);
    });
    json_t *kernels = json_array();
    size_t profiled = 0;
    for (const auto *entry : sorted) {
        const auto &[kind, tally] = *entry;
        json_t *row = describe_kernel(kind, tally, work.iterations, all);
        if (lines && tally.program && profiled < PROFILED_KERNELS &&
            (profiled == 0 || tally.time(LIKELY) >= PROFILED_SHARE * all))
            json_object_set_new(row, "lines", describe_lines(tally)), profiled++;
        json_array_append_new(kernels, row);
    }

    auto value = [&](const Overhead &overhead) {
        const double seconds = 1e-6 * recorder.microseconds(overhead);
        return work.amount > 0 ? work.amount / seconds : work.repeats * seconds;
    };
    const auto iterations = (double)work.iterations;
    return json_pack(
        "{s:o, s:s, s:b, s:s, s:I, s:f, s:f, s:s, s:f, s:f, s:s?, s:o}", "config",
        text_json_string(config), "card", card.name, "modelled", true, "path", work.path,
        "launches", (json_int_t)std::llround(launches / iterations), "microseconds",
        recorder.microseconds(LIKELY) / iterations, "value", value(LIKELY), "unit", work.unit,
        "low", std::min(value(SLOWEST), value(FASTEST)), "high",
        std::max(value(SLOWEST), value(FASTEST)), "note", work.note, "kernels", kernels);
}

static double number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

// With three digits: 508M.
static std::string brief(double value) {
    const char *const suffixes[] = {"", "K", "M", "B", "T"};
    size_t index = 0;
    for (; value >= 999.5 && index + 1 < std::size(suffixes); index++) value /= 1000;
    char text[32];
    snprintf(text, sizeof text, "%.3g%s", value, suffixes[index]);
    return text;
}

static void print_kernel(const json_t *kernel) {
    printf("%5.1f%% %6.4g %9.1f", 100 * number_at(kernel, "share"), number_at(kernel, "count"),
           number_at(kernel, "microseconds"));
    const json_t *busy = json_object_get(kernel, "busy");
    if (!busy) return (void)printf("%*s%s\n", 81, "", text_at(kernel, "name"));
    printf(" %7.0f %4.0f %4.0f %3.0f %6s %5.1f %7.1f %6s %6s", number_at(kernel, "blocks"),
           number_at(kernel, "threads"), number_at(kernel, "registers"),
           number_at(kernel, "occupancy"), brief(number_at(kernel, "instructions")).c_str(),
           number_at(kernel, "active_lanes"),
           number_at(kernel, "sectors") / std::max(number_at(kernel, "requests"), 1.0),
           brief(number_at(kernel, "local_accesses")).c_str(),
           brief(number_at(kernel, "fp64_instructions")).c_str());
    for (Pipe pipe : {ISSUE, TENSOR, L1})
        printf(" %5.0f%%", 100 * number_at(busy, PIPE_NAMES[pipe]));
    printf("   %s\n", text_at(kernel, "name"));
}

void print_table(const json_t *result) {
    printf("modelled for %s, not measured: %s %s (%s to %s)\n", text_at(result, "card"),
           brief(number_at(result, "value")).c_str(), text_at(result, "unit"),
           brief(number_at(result, "low")).c_str(), brief(number_at(result, "high")).c_str());
    printf("path: %s; an iteration is %.0f launches in %.0f us\n", text_at(result, "path"),
           number_at(result, "launches"), number_at(result, "microseconds"));
    if (text_at(result, "note")) printf("this is %s\n", text_at(result, "note"));
    printf("\n%6s %6s %9s %7s %4s %4s %3s %6s %5s %7s %6s %6s %6s %6s %6s   %s\n", "share", "count",
           "us each", "blocks", "size", "regs", "fit", "instr", "lanes", "sec/req", "local", "fp64",
           "issue", "tensor", "L1", "kernel");
    const json_t *kernels = json_object_get(result, "kernels"), *kernel, *line;
    size_t i, j;
    json_array_foreach (kernels, i, kernel)
        if (i < TABLE_ROWS) print_kernel(kernel);
    if (i > TABLE_ROWS) printf("and %zu more, which --json gives\n", i - TABLE_ROWS);
    json_array_foreach (kernels, i, kernel) {
        const json_t *lines = json_object_get(kernel, "lines");
        if (lines)
            printf("\n%6s %6s %5s   %s\n", "time", "instr", "lanes", text_at(kernel, "name"));
        json_array_foreach (lines, j, line)
            printf("%5.1f%% %5.1f%% %5.1f   %s\n", 100 * number_at(line, "time_share"),
                   100 * number_at(line, "instruction_share"), number_at(line, "active_lanes"),
                   text_at(line, "line"));
    }
}

// Kernels are in the order of their names, so that a change of the ledger is easy to read.
void print_ledger(const json_t *result) {
    const char *name = text_at(result, "config");
    printf("benchmark\t%s\t%s\t%.0f\t%.3g\t%s\n", name, text_at(result, "path"),
           number_at(result, "launches"), number_at(result, "value"), text_at(result, "unit"));
    std::multimap<std::pair<std::string, double>, const json_t *> sorted;
    const json_t *each;
    size_t i;
    json_array_foreach (json_object_get(result, "kernels"), i, each)
        sorted.insert({{text_at(each, "name"), number_at(each, "blocks")}, each});
    for (const auto &[key, kernel] : sorted) {
        printf("kernel\t%s\t%s\t%.0f\t%.0f\t%.6g\t%.2f", name, key.first.c_str(), key.second,
               number_at(kernel, "threads"), number_at(kernel, "count"),
               number_at(kernel, "microseconds"));
        for (int count = 0; count <= FP64_INSTRUCTIONS; count++)
            printf("\t%.0f", number_at(kernel, COUNT_NAMES[count]));
        printf("\n");
    }
}

} // namespace model
