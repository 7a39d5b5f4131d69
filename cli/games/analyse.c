#include "cli/saved.h"
#include "train/alphazero/agent.h"
#include "train/alphazero/analysis.h"

typedef struct {
    Device device;
    LoadedAgent agent;
    LineReader lines;
    PositionList list;
    Analysis analysis;
} AnalyseCommand;

static bool read_positions(AnalyseCommand *s, const char *path, Error *error) {
    const bool ok = table_open(&s->lines, path, error) &&
                    positions_read(&s->list, &s->agent.trainer.env_config, &s->lines, error);
    table_close(&s->lines);
    if (ok && s->list.title_line)
        fprintf(stderr, "hotloop: warning: %s is taken as a title up to line %lld\n", s->lines.name,
                (long long)s->list.title_line);
    return ok;
}

static bool start(AnalyseCommand *s, const Arguments *a, Error *error) {
    Trainer *host = &s->agent.trainer;
    const char *path = flag_text(a, "--positions");
    if (!path)
        return FAIL_INPUT(error, "give the positions: --positions FILE, or - for standard input");
    if (!saved_configure_game(&s->agent.trainer, &s->agent.policy, a->operands[0], a, error) ||
        !read_positions(s, path, error) || !saved_open_device(&s->device, host, a, error) ||
        !trainer_plan(host, &s->device, (TrainerMode){0}, error))
        return false;
    analysis_plan(&s->analysis, agent_host_game(host), &s->list, &s->device, &host->memory);
    agent_plan(&s->agent, s->analysis.batch, host);
    return trainer_start(host, error) &&
           analysis_open(&s->analysis, s->lines.name, &host->queue, error) &&
           agent_open(&s->agent, host, error);
}

// Adding zero turns a draw's -0 into 0.
static void print_verdict(const AnalyseCommand *s, int64_t line, int64_t index, bool json) {
    const Decision d = s->analysis.decisions[index];
    const int32_t moves = s->analysis.game->rules.moves;
    if (!json) {
        char move[16] = "over";
        if (d.move >= 0) snprintf(move, sizeof move, "%d", d.move);
        printf("line %lld: move %s, value %+.3f (network alone %+.3f)\n", (long long)line, move,
               d.value + 0.0f, d.network_value + 0.0f);
        return;
    }
    json_t *policy = json_array(), *visits = json_array();
    for (int64_t i = index * moves; i < (index + 1) * moves; i++) {
        json_array_append_new(policy, text_json_float(s->analysis.policies[i]));
        json_array_append_new(visits, json_integer(s->analysis.visits[i]));
    }
    print_json(json_pack("{s:I, s:o, s:o, s:o, s:o, s:o}", "line", (json_int_t)line, "move",
                         d.move < 0 ? json_null() : json_integer(d.move), "value",
                         text_json_float(d.value + 0.0f), "network_value",
                         text_json_float(d.network_value + 0.0f), "policy", policy, "visits",
                         visits));
}

static int run_command(const Arguments *a, Error *error) {
    AnalyseCommand s = {0};
    Trainer *host = &s.agent.trainer;
    bool ok = start(&s, a, error);
    for (int64_t first = 0; ok && first < s.list.count; first += s.analysis.batch) {
        ok = analysis_search(&s.analysis, &s.agent.searcher, first, &host->queue, error);
        for (int64_t i = 0; ok && i < MIN(s.analysis.batch, s.list.count - first); i++)
            print_verdict(&s, s.list.positions[first + i].line, i, flag_text(a, "--json"));
    }
    agent_close(&s.agent, host);
    trainer_close(host);
    analysis_close(&s.analysis);
    positions_close(&s.list);
    device_close(&s.device);
    return ok ? 0 : (int)error->kind;
}

const Command analyse_command = {
    "analyse",
    "DIR --positions FILE [KEY=VALUE ...]",
    "Give a board game's run positions, and get a move and a value for each",
    {{"--positions", "FILE",
      "A line of moves for each, or - for the start; a FILE of - is standard input"},
     POLICY_FLAG},
    1,
    1,
    true,
    true,
    run_command};
