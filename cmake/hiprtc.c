/* Usage: hiprtc SOURCE OUTPUT [OPTION...]
 * Compiles kernels with ROCm's compiler library, which comes with the runtime where hipcc may not.
 */
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>

enum { STANDARD_HEADERS = 5 };

static void show_log(hiprtcProgram program) {
    size_t bytes = 0;
    if (hiprtcGetProgramLogSize(program, &bytes) != HIPRTC_SUCCESS)
        return;
    char *log = calloc(bytes + 1, 1);
    if (log && bytes && hiprtcGetProgramLog(program, log) == HIPRTC_SUCCESS)
        fputs(log, stderr);
    free(log);
}

static int save_code(hiprtcProgram program, const char *path) {
    size_t bytes = 0;
    char *code = hiprtcGetCodeSize(program, &bytes) == HIPRTC_SUCCESS ? malloc(bytes) : NULL;
    FILE *file = code && hiprtcGetCode(program, code) == HIPRTC_SUCCESS ? fopen(path, "wb") : NULL;
    int failed = !file || fwrite(code, 1, bytes, file) != bytes;
    if ((file && fclose(file)) || failed) {
        fprintf(stderr, "hiprtc: cannot write %s\n", path);
        failed = 1;
    }
    free(code);
    return failed;
}

int main(int count, char **words) {
    if (count < 3) {
        fputs("usage: hiprtc SOURCE OUTPUT [OPTION...]\n", stderr);
        return 2;
    }
    /* hipRTC has no C library. Its own prelude and device/kernels/compat.h declare what kernels
     * use. */
    const char *names[STANDARD_HEADERS] = {"math.h", "stdbool.h", "stddef.h", "stdint.h",
                                           "string.h"};
    const char *contents[STANDARD_HEADERS] = {"\n", "\n", "\n", "\n", "\n"};
    char source[4200];
    snprintf(source, sizeof source, "#include \"%s\"\n", words[1]);
    hiprtcProgram program = NULL;
    hiprtcResult result =
        hiprtcCreateProgram(&program, source, "kernels.hip", STANDARD_HEADERS, contents, names);
    if (result == HIPRTC_SUCCESS) {
        result = hiprtcCompileProgram(program, count - 3, (const char **)words + 3);
        show_log(program);
    }
    if (result != HIPRTC_SUCCESS)
        fprintf(stderr, "hiprtc: %s: %s\n", words[1], hiprtcGetErrorString(result));
    int failed = result != HIPRTC_SUCCESS || save_code(program, words[2]);
    if (program)
        hiprtcDestroyProgram(&program);
    return failed;
}
