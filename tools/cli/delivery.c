/* Plans where profiles go, and merges or converts the parts. */
#include "delivery.h"

#ifdef __linux__

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "model/merge.h"
#include "os/destination.h"
#include "process.h"
#include "start_flags.h"

/* Takes over `path`, which is NULL if there was no memory for it. */
static void set_path(char place[BOARD_PATH_SIZE], char *path) {
    if (!path || snprintf(place, BOARD_PATH_SIZE, "%s", path) >= BOARD_PATH_SIZE) {
        cli_die("cannot use the path of the output: %s", strerror(path ? ENAMETOOLONG : errno));
    }
    free(path);
}

void cli_plan_delivery(struct delivery *delivery, const struct arguments *arguments) {
    const char *output = cli_value(arguments, "output"), *format = cli_value(arguments, "format");
    const char *file = !output ? DEFAULT_FILE : lcg_equal(output, "-") ? "/dev/stdout" : output;
    delivery->is_merged = !lcg_pattern_has(file, 'n') && !lcg_pattern_has(file, 'p');
    delivery->omits_source |= cli_has(arguments, "no-source");
    snprintf(delivery->format, sizeof delivery->format, "%s",
             (format ? lcg_format_named(format) : lcg_format_of_path(file))->name);
    char *folder = lcg_working_folder(), *quoted = folder ? lcg_pattern_of_name(folder) : NULL;
    char *plain = lcg_pattern_of_name(file);
    cli_try_destination(delivery->is_merged && plain ? plain : file, delivery->is_merged);
    set_path(delivery->file, lcg_path_join(delivery->is_merged ? folder : quoted, file));
    free(plain);
    free(quoted);
    free(folder);
}

void cli_plan_recording(struct order *order, const struct arguments *arguments, bool wants_parts) {
    order->options = cli_start_options(arguments, cli_value(arguments, "output"));
    order->options.file = NULL;
    order->options.format = NULL;
    order->options.watches_names = true;
    order->delivery = (struct delivery){0};
    cli_plan_delivery(&order->delivery, arguments);
    order->recordings++;
    order->is_on = true;
    if (order->delivery.is_merged || (wants_parts && order->options.every == 0)) {
        cli_open_parts(&order->delivery);
    }
}

/* Any user may write there who knows the inner name, which only the board tells. */
void cli_open_parts(struct delivery *delivery) {
    char *outer = process_make_private_folder(), *inner = lcg_path_join(outer, "XXXXXX");
    if (!inner || !mkdtemp(inner) || chmod(inner, 01733) != 0 || chmod(outer, 0711) != 0) {
        cli_die("cannot make a folder in '%s': %s", outer, strerror(errno));
    }
    set_path(delivery->parts, inner);
    free(outer);
}

struct part_file {
    char *path; /* NULL once it has been added */
    long process;
};

struct part_files {
    ARRAY(struct part_file) all;
};

/* A part is named SEAT.PROCESS.NUMBER. Drafts are hidden, and a link is none of ours. */
static struct part_files list_parts(const char *folder, bool takes_all) {
    struct part_files parts = {0};
    struct dirent **names = NULL;
    int count = scandir(folder, &names, NULL, alphasort);
    if (count < 0 && !takes_all && errno != ENOENT) {
        cli_die("cannot read the profiles in '%s': %s", folder, strerror(errno));
    }
    for (int at = 0; at < count; at++) {
        const char *name = names[at]->d_name, *dot = strchr(name, '.');
        struct part_file part = {lcg_path_join(folder, name), dot ? strtol(dot + 1, NULL, 10) : 0};
        struct stat status;
        bool is_wanted =
            part.path && lstat(part.path, &status) == 0 &&
            (takes_all ? !S_ISDIR(status.st_mode) : S_ISREG(status.st_mode) && dot != name);
        if (!part.path || (is_wanted && !ARRAY_PUSH(parts.all, part))) {
            cli_die(OUT_OF_MEMORY);
        }
        free(is_wanted ? NULL : part.path);
        free(names[at]);
    }
    free((void *)names);
    return parts;
}

/* Adds up the parts that share a file with the first: all of them, or those of its process. */
static void add_parts(struct profile *sum, const struct delivery *delivery, struct part_file *first,
                      const struct part_file *end) {
    bool is_by_process = !delivery->is_merged && !lcg_pattern_has(delivery->file, 'n');
    lcg_profile_init(sum);
    for (struct part_file *part = first; part < end; part++) {
        if (!part->path || !(part == first || delivery->is_merged ||
                             (is_by_process && part->process == first->process))) {
            continue;
        }
        struct profile profile;
        struct error error;
        cli_load(&profile, part->path);
        if (!lcg_profile_merge(sum, &profile, &error)) {
            cli_die("cannot add '%s': %s", part->path, error.message);
        }
        lcg_profile_free(&profile);
        free(part->path);
        part->path = NULL;
    }
    /* The states were all in one recording. An average by their number would mean nothing. */
    sum->figures[FIGURE_RECORDINGS] = 1;
}

/* Returns the path, for the caller to free. */
static char *write_sum(const struct arguments *arguments, const struct profile *sum,
                       const struct delivery *delivery, long process) {
    const struct format *format = lcg_format_named(delivery->format);
    struct source_count count = {0};
    struct export export = {.profile = sum,
                            .count = &count,
                            .omits_source = delivery->omits_source,
                            .chosen_root = ROOT_WORKING};
    char *plain = delivery->is_merged ? lcg_pattern_of_name(delivery->file) : NULL, *path = NULL;
    const char *pattern = plain ? plain : delivery->file;
    struct destination destination;
    struct error error;
    if (lcg_format_accepts(format, sum, &error) &&
        lcg_destination_open(&destination, pattern, lcg_ending_length(format, pattern), true,
                             &error)) {
        destination.process = process;
        destination.is_by_proxy = true;
        path = lcg_destination_write(&destination, &(struct naming_memory){0}, format->write,
                                     &export, &error);
        lcg_destination_free(&destination);
    }
    if (!path) {
        cli_die("%s", error.message);
    }
    if (format == lcg_format_named("html")) {
        cli_tell_source_count(arguments, count);
    }
    free(plain);
    return path;
}

uint32_t cli_gather_parts(const struct arguments *arguments, const struct delivery *delivery,
                          delivery_listener *listener, void *data) {
    struct part_files parts =
        *delivery->parts ? list_parts(delivery->parts, false) : (struct part_files){0};
    char last_words[BOARD_PATH_SIZE + 64];
    snprintf(last_words, sizeof last_words, "The profiles are still in %s", delivery->parts);
    cli_on_death_say(last_words);
    uint32_t files = 0;
    for (uint32_t at = 0; at < parts.all.count; at++) {
        struct part_file *part = &parts.all.items[at];
        if (part->path) {
            struct profile sum;
            add_parts(&sum, delivery, part, parts.all.items + parts.all.count);
            char *path = write_sum(arguments, &sum, delivery, part->process);
            listener(path, &sum, data);
            files++;
            free(path);
            lcg_profile_free(&sum);
        }
    }
    cli_on_death_say(NULL);
    free(parts.all.items);
    return files;
}

void cli_close_parts(struct delivery *delivery) {
    if (!*delivery->parts) {
        return;
    }
    struct part_files parts = list_parts(delivery->parts, true);
    for (uint32_t at = 0; at < parts.all.count; at++) {
        lcg_remove_file(parts.all.items[at].path);
        free(parts.all.items[at].path);
    }
    free(parts.all.items);
    process_remove_folder(delivery->parts);
    *strrchr(delivery->parts, '/') = '\0';
    process_remove_folder(delivery->parts);
    *delivery->parts = '\0';
}

#endif
