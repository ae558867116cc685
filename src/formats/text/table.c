#include "formats/text/table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images.h"
#include "formats/text/lines.h"

/* Whether the line starts with a word, other than one that stands for a failed number. */
static bool is_header(const char *line) {
    char word[16];
    vxc_format(word, sizeof word, "%.*s", (int)strcspn(line, " \t,;"), line);
    return !strchr("+-.," VXC_DIGITS, *line) && vxc_list_index("nan|inf|infinity", word) < 0;
}

/* `comma_in_doubt` is set if a comma stands between two digits, where it may be a decimal comma.
 * Such commas are taken for separators only on a line that has no other kind. */
static bool parse_row(double *numbers, int columns, const char *line, bool *comma_in_doubt) {
    bool other_separator = false;
    int count = 0;
    for (double number; *line; count++) {
        if (!vxc_scan_number(&line, &number))
            return false;
        if (count < columns)
            numbers[count] = number;
        if (*line == ',' && isdigit((unsigned char)line[-1]) && isdigit((unsigned char)line[1]))
            *comma_in_doubt = true;
        else if (*line && (*line != ',' || isblank((unsigned char)line[1])))
            other_separator = true;
        if (*line == ',' || *line == ';')
            line++;
        else if (*line && !isblank((unsigned char)line[-1]))
            return false;
    }
    return count == columns && !(*comma_in_doubt && other_separator);
}

static vxc_status read_rows(vxc_table *table, vxc_lines *lines, int columns, const char *what,
                            vxc_report *report) {
    vxc_buffer numbers = {0};
    bool first = true;
    for (char *line; (line = vxc_lines_next(lines));) {
        line[strcspn(line, "#")] = '\0';
        for (char *quote = line; (quote = strchr(quote, '"'));) /* as spreadsheets write cells */
            *quote = ' ';
        line = vxc_trim(line);
        if (!*line || *line == ';' || *line == '%')
            continue;
        bool header = first && is_header(line);
        first = false;
        if (header)
            continue;

        if (table->rows == VXC_MAX_VIEWS)
            return vxc_refuse(report, "%s has more than %d lines of numbers", lines->path,
                              VXC_MAX_VIEWS);
        double *row = vxc_buffer_add(&numbers, NULL, columns * sizeof *row);
        if (!row)
            return vxc_no_memory(report);
        *table = (vxc_table){.numbers = (double *)numbers.data, .rows = table->rows + 1};
        bool comma_in_doubt = false;
        if (!parse_row(row, columns, line, &comma_in_doubt))
            return vxc_refuse(report, "%s line %d: `%.80s` is not understood; give %s%s",
                              lines->path, lines->number, line, what,
                              comma_in_doubt ? ", with a decimal point and no decimal comma" : "");
    }
    if (!table->rows)
        return vxc_refuse(report, "%s holds no numbers; give %s", lines->path, what);
    return VXC_OK;
}

static vxc_status empty_on_failure(vxc_table *table, vxc_status status) {
    if (status != VXC_OK) {
        free(table->numbers);
        *table = (vxc_table){0};
    }
    return status;
}

static vxc_status read_npy(vxc_table *table, const char *path, int columns, vxc_report *report) {
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = vxc_npy_read_table(&table->numbers, &table->rows, columns, &file, report);
    vxc_file_close(&file);
    for (size_t i = 0; status == VXC_OK && i < table->rows * (size_t)columns; i++)
        if (!isfinite(table->numbers[i]))
            status = vxc_refuse(report, "%s: row %zu is not finite", path, i / (size_t)columns);
    return status;
}

vxc_status vxc_table_read(vxc_table *table, const char *path, int columns, const char *what,
                          vxc_report *report) {
    *table = (vxc_table){0};
    if (vxc_ends_with(path, ".npy"))
        return empty_on_failure(table, read_npy(table, path, columns, report));
    vxc_lines lines;
    VXC_TRY(vxc_lines_open(&lines, path, report));
    vxc_status status = read_rows(table, &lines, columns, what, report);
    vxc_lines_close(&lines);
    return empty_on_failure(table, status);
}

vxc_status vxc_angles_read(vxc_table *angles, const char *path, vxc_report *report) {
    return vxc_table_read(angles, path, 1, "one angle on each line", report);
}
