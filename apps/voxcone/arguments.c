#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"

#define usage_error(job, ...) job_fail(job, VXC_ERROR_INPUT, __VA_ARGS__)

enum { OPERAND = 1, LONG_FLAG = 256, MAX_FLAGS = 256 };

static const vxc_option common_flags[] = {{"help"}, {"version"}, {"json"}, {NULL}};

static const vxc_option *find_flag(const vxc_option *flags, const char *name) {
    for (; flags && flags->name; flags++)
        if (strcmp(flags->name, name) == 0)
            return flags;
    return NULL;
}

bool command_takes(const cli_command *command, const vxc_option *row) {
    for (const char *const *name = command->refuses; name && *name; name++)
        if (strcmp(*name, row->name) == 0)
            return false;
    return row->uses & command->uses;
}

vxc_status apply_flags(cli_job *job, vxc_options *options, bool (*wanted)(const vxc_option *row)) {
    for (const cli_flag *flag = job->flags; flag < job->flags + job->flag_count; flag++)
        if (flag->row && (!wanted || wanted(flag->row)))
            TRY(vxc_options_set(options, flag->name, flag->value, job->report));
    return VXC_OK;
}

static const struct option *find_known(const struct option *known, const char *name) {
    while (known->name && strcmp(known->name, name) != 0)
        known++;
    return known;
}

static void add_known(struct option *known, const vxc_option *flag, int as_switch) {
    ptrdiff_t index = find_known(known, flag->name) - known;
    if (index < MAX_FLAGS - 1)
        known[index] = (struct option){flag->name, flag->argument ? required_argument : as_switch,
                                       NULL, LONG_FLAG};
}

/* Every command's flags, so that one in the wrong place is told apart from a typing error. */
static void list_known(struct option *known) {
    for (size_t i = 0; vxc_option_at(i); i++)
        add_known(known, vxc_option_at(i), optional_argument); /* --strict=no overrides a file */
    for (const vxc_option *flag = common_flags; flag->name; flag++)
        add_known(known, flag, no_argument);
    for (const cli_command *const *command = commands; *command; command++)
        for (const vxc_option *flag = (*command)->flags; flag && flag->name; flag++)
            add_known(known, flag, no_argument);
}

/* Whether `typed` is `name` cut short, or with a slip of up to two letters after the first. */
static bool resembles(const char *typed, const char *name) {
    size_t start = 0, typed_end = strlen(typed), name_end = strlen(name);
    while (typed[start] && typed[start] == name[start])
        start++;
    while (typed_end > start && name_end > start && typed[typed_end - 1] == name[name_end - 1])
        typed_end--, name_end--;
    return (start >= 3 && !typed[start]) ||
           (start >= 1 && typed_end <= start + 2 && name_end <= start + 2);
}

/* The library suggests the nearest row of its table, but does not know the program's own flags. */
static vxc_status refuse_unknown(cli_job *job, const struct option *known, const char *name) {
    const vxc_option *row;
    for (; known->name; known++)
        if (resembles(name, known->name) && vxc_option_find(&row, known->name, NULL) != VXC_OK)
            return usage_error(job, "unknown option `%s`; did you mean `%s`?", name, known->name);
    return vxc_option_find(&row, name, job->report);
}

/* Other words with one dash may be negative numbers. */
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && strchr("-oh", word[1]);
}

/* getopt_long accepts abbreviations, whose meaning would change as options are added. So the flag
 * is looked up again here, as it was typed. */
static vxc_status take_flag(cli_job *job, const struct option *known, const char *word, int code) {
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    const struct option *flag = find_known(known, name);
    if (!flag->name)
        return refuse_unknown(job, known, name);
    if (code == '?')
        return usage_error(job, "--%s takes no value", name);
    cli_flag *taken = &job->flags[job->flag_count++];
    *taken = (cli_flag){flag->name, optarg ? optarg : "yes"};
    vxc_option_find(&taken->row, name, NULL);
    if (code != ':' && !(optarg && !strchr(word, '=') && is_flag(optarg)))
        return VXC_OK;

    /* No value follows. One that is yes or no then acts as a switch. */
    const char *wanted = taken->row ? taken->row->argument : "";
    if (strcmp(wanted, "yes|no") != 0)
        return usage_error(job, "--%s needs a value%s%s", name, *wanted ? ": " : "", wanted);
    taken->value = "yes";
    if (code != ':')
        optind--; /* the next flag is read again, as itself */
    return VXC_OK;
}

static vxc_status take_letter(cli_job *job, const char *word, int code) {
    if (code == '?' || (code == 'h' && word[2]))
        return usage_error(job, "unknown flag %s; all but -o and -h start with two dashes", word);
    if (code == ':' || (code == 'o' && strncmp(optarg, "--", 2) == 0))
        return usage_error(job, "-o needs a value");
    job->flags[job->flag_count++] =
        code == 'o' ? (cli_flag){"output", optarg} : (cli_flag){"help", "yes"};
    return VXC_OK;
}

/* As in `--size 100 100 50`. A folder may have a number for its name. */
static bool is_stray_number(const cli_job *job, const char *word) {
    char *end;
    strtod(word, &end);
    return job->input && job->command->takes_stack && job->flag_count && end > word && !*end &&
           access(word, F_OK) != 0;
}

static vxc_status take_operand(cli_job *job, const char *word) {
    if (is_stray_number(job, word))
        return usage_error(
            job, "%s does not exist; if it is one of an option's numbers, join those with commas",
            word);
    if (job->command && !job->command->takes_input)
        return usage_error(job, "%s takes no input, but got '%s'", job->command->name, word);
    if (job->command && job->output)
        return usage_error(job, "%s takes one input and one output, but got '%s' too",
                           job->command->name, word);
    if (job->command && job->input && job->command->output_follows) {
        job->output = word;
        return VXC_OK;
    }
    if (job->command && job->input && !job->command->takes_stack)
        return usage_error(job,
                           "%s takes one input, but got '%s' and '%s'; put a pattern in quotes",
                           job->command->name, job->input, word);
    if (job->command) {
        job->inputs[job->input_count++].path = word;
        job->input = job->inputs[0].path;
        return VXC_OK;
    }
    if (strcmp(word, "help") == 0) {
        job->help = true;
        return VXC_OK;
    }
    for (const cli_command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, word) == 0)
            job->command = *command;
    return job->command
               ? VXC_OK
               : usage_error(job, "unknown command '%s'; %s --help lists them", word, program_name);
}

/* An option may be spelt as in a file or in Python: in any letter case, and with underscores. */
static void respell(char *word) {
    if (!word || strncmp(word, "--", 2) != 0)
        return;
    char name[128];
    const vxc_option *row;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    if (vxc_option_find(&row, name, NULL) == VXC_OK)
        memcpy(word + 2, row->name, strlen(name));
}

static vxc_status read_words(cli_job *job, int argc, char **argv) {
    struct option known[MAX_FLAGS] = {{0}};
    list_known(known);
    opterr = 0;
    for (;;) {
        respell(argv[optind]);
        const char *word = argv[optind]; /* "-" below keeps the words in order */
        int code = getopt_long(argc, argv, "-:o:h", known, NULL);
        if (code == -1)
            break;
        if (code == OPERAND)
            TRY(take_operand(job, word));
        else
            TRY(word[1] == '-' ? take_flag(job, known, word, code) : take_letter(job, word, code));
    }
    for (; optind < argc; optind++)
        TRY(take_operand(job, argv[optind]));
    return VXC_OK;
}

static vxc_status check_usage(cli_job *job) {
    const cli_command *command = job->command;
    if (!command)
        return usage_error(job, "no command; try voxcone demo, or %s --help", program_name);
    for (const cli_flag *flag = job->flags; flag < job->flags + job->flag_count; flag++) {
        bool applies = flag->row ? command_takes(command, flag->row)
                                 : find_flag(command->flags, flag->name) ||
                                       find_flag(common_flags, flag->name);
        if (!applies)
            return usage_error(job, "--%s does not apply to %s; see %s %s --help", flag->name,
                               command->name, program_name, command->name);
    }
    const char *output = command->output_follows ? job->output : job_flag(job, "output");
    if (command->takes_input && !job->input)
        return usage_error(job, "the input is missing: %s %s %s", program_name, command->name,
                           command->operands);
    if (output ? !output[0] : command->needs_output)
        return usage_error(job, "the output is missing: %s %s %s", program_name, command->name,
                           command->operands);
    return VXC_OK;
}

/* The command sets an option that may name a file of numbers. */
static bool is_plain(const vxc_option *row) {
    return !row->argument || strcmp(row->argument, "NUMBER|FILE") != 0;
}

vxc_status parse_arguments(cli_job *job, int argc, char **argv) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        job->json |= strcmp(argv[i], "--json") == 0;
    job->flags = calloc((size_t)argc + 1, sizeof *job->flags);
    job->inputs = calloc((size_t)argc + 1, sizeof *job->inputs);
    if (!job->flags || !job->inputs || !job->options || !job->report)
        return job_no_memory(job);

    TRY(read_words(job, argc, argv));
    job->help |= job_flag(job, "help") != NULL;
    job->version = job_flag(job, "version") != NULL;
    if (job->help || job->version)
        return VXC_OK;
    TRY(check_usage(job));
    return apply_flags(job, job->options, is_plain);
}
