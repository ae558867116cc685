#include "view/server.h"

#include <stdarg.h>
#include <stdio.h>

view_answer view_error(unsigned status, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return (view_answer){status, json_pack("{s:o}", "error", to_json_text(message))};
}

#ifdef HAS_MICROHTTPD

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { LARGEST_BODY = 64 << 10, MOST_CONNECTIONS = 64, IDLE_SECONDS = 60, STACK_BYTES = 8 << 20 };

typedef struct {
    size_t length;
    char text[LARGEST_BODY];
} body;

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Another name would be some site's own, pointed at this machine. A tunnel may change the port. */
static bool is_local(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < COUNT(names); i++) {
        size_t length = strlen(names[i]);
        if (strncmp(host, names[i], length) != 0)
            continue;
        const char *port = host + length;
        if (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]))
            return true;
    }
    return false;
}

/* Gives what follows the secret in the address, or NULL. The time that this takes tells nothing. */
static const char *past_secret(const view_server *self, const char *path) {
    size_t length = strlen(self->secret);
    if (strlen(path) < length + 2)
        return NULL;
    unsigned wrong = path[0] != '/' || path[length + 1] != '/';
    for (size_t i = 0; i < length; i++)
        wrong |= (unsigned char)(path[i + 1] ^ self->secret[i]);
    return wrong ? NULL : path + length + 2;
}

static bool is_own_page(struct MHD_Connection *connection) {
    const char *host = header(connection, MHD_HTTP_HEADER_HOST);
    const char *origin = header(connection, MHD_HTTP_HEADER_ORIGIN);
    return is_local(host) &&
           (!origin || (strncmp(origin, "http://", 7) == 0 && strcmp(origin + 7, host) == 0));
}

static enum MHD_Result reply(struct MHD_Connection *connection, view_answer answer) {
    if (answer.json) {
        answer.bytes = json_dumps(answer.json, JSON_COMPACT);
        answer.length = answer.bytes ? strlen(answer.bytes) : 0;
        answer.type = "application/json";
        json_decref(answer.json);
    }
    struct MHD_Response *response =
        MHD_create_response_from_buffer(answer.length, answer.bytes, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        free(answer.bytes);
        return MHD_NO;
    }
    const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, answer.type ? answer.type : "application/octet-stream"},
        {MHD_HTTP_HEADER_CACHE_CONTROL, "no-store"},
        {"Content-Security-Policy", "default-src 'self'; img-src 'self' blob: data:; "
                                    "frame-ancestors 'none'; form-action 'none'; base-uri 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"X-Picture", answer.picture}};
    for (size_t i = 0; i < COUNT(headers); i++)
        if (*headers[i][1])
            MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

static view_answer page_file(const char *name) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"}};
    for (const view_file *file = view_files; file->name; file++)
        for (size_t i = 0; i < COUNT(types); i++)
            if (strcmp(file->name, *name ? name : "index.html") == 0 &&
                strstr(file->name, types[i][0])) {
                char *text = strdup((const char *)file->text);
                return (view_answer){HTTP_OK, NULL, text, text ? strlen(text) : 0, types[i][1]};
            }
    return view_error(HTTP_NOT_FOUND, "there is no such file");
}

bool view_has_left(view_client *client) {
    struct pollfd line = {
        MHD_get_connection_info(client, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, POLLRDHUP};
    return poll(&line, 1, 0) > 0;
}

static view_answer post(const view_server *self, view_client *client, const char *name,
                        const body *sent) {
    json_t *request = json_loadb(sent->text, sent->length, 0, NULL);
    view_answer answer = json_is_object(request)
                             ? self->handler(self->context, client, name, request)
                             : view_error(HTTP_BAD_REQUEST, "the request is not a JSON object");
    json_decref(request);
    return answer;
}

/* This is called for a request's headers, for each piece of its body, and at its end. */
static enum MHD_Result serve(void *server, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *piece,
                             size_t *piece_bytes, void **state) {
    const char *name = past_secret(server, path);
    if (!name || !is_own_page(connection))
        return reply(connection,
                     view_error(HTTP_FORBIDDEN, "open the whole address that voxcone printed"));
    body *sent = *state;
    if (!sent) {
        const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
        if (length && strtod(length, NULL) > LARGEST_BODY)
            return reply(connection, view_error(HTTP_TOO_LARGE, "a request has %d bytes at most",
                                                LARGEST_BODY));
        return (*state = calloc(1, sizeof *sent)) ? MHD_YES : MHD_NO;
    }
    if (*piece_bytes > LARGEST_BODY - sent->length)
        return MHD_NO;
    if (*piece_bytes) {
        memcpy(sent->text + sent->length, piece, *piece_bytes);
        sent->length += *piece_bytes;
        *piece_bytes = 0;
        return MHD_YES;
    }
    bool posted = strcmp(method, MHD_HTTP_METHOD_POST) == 0;
    return reply(connection, posted ? post(server, connection, name, sent) : page_file(name));
}

static void end_request(void *server, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode code) {
    free(*state);
}

vxc_status view_server_start(view_server *self, int port, cli_job *job) {
    unsigned long long bits[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        return job_fail(job, VXC_ERROR_OUTPUT, "the system gives no random numbers: %s",
                        strerror(errno));
    snprintf(self->secret, sizeof self->secret, "%016llx%016llx", bits[0], bits[1]);
    const struct sockaddr_in local = {.sin_family = AF_INET,
                                      .sin_port = htons((uint16_t)port),
                                      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    self->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, (uint16_t)port, NULL, NULL,
        serve, self, MHD_OPTION_SOCK_ADDR, &local, MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_END);
    if (!self->daemon)
        return job_fail(job, VXC_ERROR_OUTPUT,
                        "cannot listen on port %d of 127.0.0.1; give another --port, or none",
                        port);
    port = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    snprintf(self->address, sizeof self->address, "http://127.0.0.1:%d/%s/", port, self->secret);
    return VXC_OK;
}

void view_server_stop(view_server *self) {
    MHD_stop_daemon(self->daemon);
}

#else

vxc_status view_server_start(view_server *self, int port, cli_job *job) {
    return job_fail(
        job, VXC_ERROR_INPUT,
        "this voxcone was built without its page; install libmicrohttpd-dev, and build it again");
}

void view_server_stop(view_server *self) {}

bool view_has_left(view_client *client) {
    return true;
}

#endif
