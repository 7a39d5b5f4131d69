#include <stdlib.h>

#include "base/printable.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "tools/report/page.h"

static bool check_output(const char *path, Error *error) {
    if (!path) return FAIL_INPUT(error, "name the page to write, as in --html report.html");
    if (folder_exists(path))
        return FAIL_INPUT(error, "--html %s is a folder; name a file, such as %s", path,
                          path_join(path, "report.html").text);
    Path target, folder;
    if (!realpath(path, target.text)) target = path_from(".", path);
    if (!realpath(path_folder(target.text).text, folder.text) || !folder_exists(folder.text))
        return FAIL_INPUT(error, "cannot write %s: there is no folder %s; create it first", path,
                          path_folder(path).text);
    return output_check("--html", path, "<!DOCTYPE html>", error);
}

static bool save_page(const ReportInput *report_input, const char *path, size_t *size,
                      Error *error) {
    char *text = NULL;
    FILE *page = open_memstream(&text, size);
    if (!page) return FAIL_RUNTIME(error, "out of memory");
    bool ok = page_write(page, report_input, error), lost = ferror(page);
    if (fclose(page) != 0 || lost) ok = FAIL_RUNTIME(error, "out of memory");
    ok = ok && file_replace(path, text, *size, false, error);
    free(text);
    return ok;
}

static void print_result(const Arguments *a, const ReportInput *report_input, const char *path,
                         size_t size) {
    if (flag_text(a, "--json")) {
        json_t *result =
            json_pack("{s:o, s:I}", "html", text_json_string(path), "bytes", (json_int_t)size);
        json_object_update_new(result, report_input_describe(report_input));
        print_json_as(result, JSON_FORMAT | JSON_ENSURE_ASCII); // a terminal obeys U+009B
        return;
    }
    printable_print(stdout, "%s: ", path);
    for (const SweepSummary *t = report_input->sweeps; t; t = t->next)
        printf("a sweep of %d trial%s, ", t->started, t->started == 1 ? "" : "s");
    if (report_input->run_count)
        printf("%d run%s in %d group%s, ", report_input->run_count,
               report_input->run_count == 1 ? "" : "s", report_input->seed_group_count,
               report_input->seed_group_count == 1 ? "" : "s");
    int repeats = 0;
    for (int i = 0; i < report_input->seed_group_count; i++)
        repeats += report_input->seed_groups[i].repeat_count;
    if (repeats) printf("%d not counted for repeating a seed, ", repeats);
    puts(text_bytes((double)size).text);
}

static int run_command(const Arguments *a, Error *error) {
    const char *path = flag_text(a, "--html");
    ReportInput report_input = {0};
    size_t size = 0;
    bool ok = check_output(path, error);
    for (int i = 0; ok && i < a->operand_count; i++)
        ok = report_input_add(&report_input, a->operands[i], error);
    ok = ok && save_page(&report_input, path, &size, error);
    if (ok) print_result(a, &report_input, path, size);
    report_input_release(&report_input);
    return ok ? 0 : (int)error->kind;
}

const Command report_command = {"report",
                                "DIR ... --html FILE",
                                "Draw runs, seeds or a sweep as one HTML page",
                                {{"--html", "FILE", "Where to write the page"}},
                                1,
                                MAX_WORDS,
                                false,
                                false,
                                run_command};
