#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_OPTIONS = 32, FIRST_CODE = 256, VERSION_CODE = FIRST_CODE + MAX_OPTIONS };

typedef struct {
    char text[512];
} choice_list;

/* Such as "auto, cg or minres". */
static choice_list list_choices(choice_names *get_name)
{
    choice_list list = {""};
    int last = 0;
    for (int choice = 0; get_name(choice); choice++)
        last = *get_name(choice) ? choice : last;
    for (int choice = 0; choice <= last; choice++) {
        size_t length = strlen(list.text);
        const char *separator = !length ? "" : choice < last ? ", " : " or ";
        if (*get_name(choice))
            snprintf(list.text + length, sizeof list.text - length, "%s%s", separator,
                     get_name(choice));
    }
    return list;
}

static void print_option(option_entry entry)
{
    char form[64];
    snprintf(form, sizeof form, "%s %s", entry.name, entry.argument ? entry.argument : "");
    if (entry.letter)
        printf("  -%c, ", entry.letter);
    else
        printf("      ");
    printf("--%-19s %s%s\n", form, entry.help,
           entry.get_choice_name ? list_choices(entry.get_choice_name).text : "");
}

static void print_help(const command_line *command)
{
    printf("Usage: %s %s\n%s\n\nOptions:\n", command->name, command->usage, command->about);
    for (const option_entry *entry = command->options; entry->name; entry++)
        print_option(*entry);
    print_option((option_entry){"help", .help = "show this help", .letter = 'h'});
    print_option((option_entry){"version", .help = "show the version"});
    if (command->print_more_help)
        command->print_more_help();
}

void exit_with_usage(const command_line *command, const char *cause)
{
    if (cause)
        print_message("%s: %s", command->name, cause);
    print_message("Usage: %s %s", command->name, command->usage);
    exit_with_error(EXIT_BAD_INPUT, "Try \"%s --help\".", command->name);
}

static int get_option_code(const command_line *command, int index)
{
    return command->options[index].letter ? command->options[index].letter : FIRST_CODE + index;
}

char **parse_options(const command_line *command, int argc, char **argv, int *count)
{
    struct option known[MAX_OPTIONS + 3] = {{"help", .val = 'h'}, {"version", .val = VERSION_CODE}};
    char letters[2 * MAX_OPTIONS + 2] = "h";
    int options = 0, length = 1;
    for (; options < MAX_OPTIONS && command->options[options].name; options++) {
        option_entry entry = command->options[options];
        known[options + 2] = (struct option){entry.name, entry.argument != NULL, NULL,
                                             get_option_code(command, options)};
        if (entry.letter)
            length += sprintf(letters + length, "%c%s", entry.letter, entry.argument ? ":" : "");
    }
    opterr = is_first_rank();
    for (int code; (code = getopt_long(argc, argv, letters, known, NULL)) != -1;) {
        if (code == '?')
            exit_with_usage(command, NULL);
        if (code == 'h' && is_first_rank())
            print_help(command);
        if (code == VERSION_CODE && is_first_rank())
            printf("%s (Ritz) %s\n", command->name, ritz_version());
        if (code == 'h' || code == VERSION_CODE)
            exit_all_ranks(EXIT_SUCCESS);
        for (int index = 0; index < options; index++)
            if (code == get_option_code(command, index))
                *command->options[index].value = optarg ? optarg : "";
    }
    *count = argc - optind;
    return argv + optind;
}

double parse_number(const char *option, const char *text)
{
    char *end;
    errno = 0;
    double value = strtod(text, &end);
    if (end == text || *end || errno || !isfinite(value))
        exit_with_error(EXIT_BAD_INPUT, "%s needs a number such as 0.5 or 1e-8, not \"%s\"", option,
                        text);
    return value;
}

double parse_tolerance(const char *text)
{
    double tolerance = parse_number("--tol", text);
    if (tolerance <= 0 || tolerance >= 1)
        exit_with_error(EXIT_BAD_INPUT, "--tol must lie between 0 and 1, but is %s", text);
    return tolerance;
}

int64_t parse_count(const char *option, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (*end || !(value >= 1 && value <= 0x1p62) || value != floor(value))
        exit_with_error(EXIT_BAD_INPUT, "%s needs a positive integer, not \"%s\"", option, text);
    return (int64_t)value;
}

int parse_choice(const char *option, const char *text, choice_names *get_name)
{
    for (int choice = 0; *text && get_name(choice); choice++)
        if (strcasecmp(text, get_name(choice)) == 0)
            return choice;
    exit_with_error(EXIT_BAD_INPUT, "%s must be %s, not \"%s\"", option,
                    list_choices(get_name).text, text);
}
