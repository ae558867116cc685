/* HTTP for the page, on 127.0.0.1, for those who know its secret. */
#ifndef VIEW_SERVER_H
#define VIEW_SERVER_H

#include "job.h"

/* The page's own files, which the build embeds. The last has no name. */
typedef struct {
    const char *name;
    const unsigned char *text;
} view_file;
extern const view_file view_files[];

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_EXISTS = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_FAILED = 422
};

/* An answer is JSON, or else bytes from malloc. The server frees either. */
typedef struct {
    unsigned status;
    json_t *json;
    void *bytes;
    size_t length;
    const char *type;
    char picture[64]; /* the header X-Picture: its width, height and step */
} view_answer;

/* An answer with {"error": ...}. */
PRINTF(2) view_answer view_error(unsigned status, const char *format, ...);

typedef struct MHD_Connection view_client;

/* Whether the client has hung up, as the page does when it no longer wants an answer. */
bool view_has_left(view_client *client);

/* Answers a POST to `name`, whose body is a JSON object. Several threads call it at once. */
typedef view_answer (*view_handler)(void *context, view_client *client, const char *name,
                                    const json_t *request);

typedef struct {
    view_handler handler;
    void *context;
    char secret[33];
    char address[80];
    struct MHD_Daemon *daemon;
} view_server;

/* Sets all but the handler and its context. Port 0 takes any that is free. */
vxc_status view_server_start(view_server *server, int port, cli_job *job);

/* Waits for the handlers that are at work. */
void view_server_stop(view_server *server);

#endif
