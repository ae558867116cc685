#include "ranks.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cores.h"

enum { STOP_TAG, WARNINGS_TAG };
enum { LONGEST_NAP_US = 4000, LARGEST_MESSAGE = 1 << 30, WARNING_BYTES = 32 << 10 };

static int rank, ranks;
static vxc_status verdict;

/* Open MPI spends most of its start on probing for networks, which one machine does not need. */
static void skip_networks(void) {
    const char *all = getenv("OMPI_COMM_WORLD_SIZE"), *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (!all || !here || strcmp(all, here) != 0 || getenv("OMPI_MCA_pml") || getenv("OMPI_MCA_mtl"))
        return;
    setenv("OMPI_MCA_pml", "ob1", false);
    setenv("OMPI_MCA_btl", "self,vader", false);
    setenv("HWLOC_COMPONENTS", "-pci,-opencl,-gl", false); /* the search for network cards */
}

vxc_part ranks_join(int *argc, char ***argv) {
    skip_networks();
    int provided, local_rank, local_ranks;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    cores_unbind();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_ranks);
    vxc_part part = {rank, ranks, local_rank, local_ranks, cores_share(machine)};
    MPI_Comm_free(&machine);
    return part;
}

/* MPI's own waits spin on a core that another rank could use. */
static int64_t reduce(int64_t value, MPI_Op operation) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, operation, MPI_COMM_WORLD, &request);
    for (int done = 0, nap = 20; !done; nap += nap < LONGEST_NAP_US ? nap / 8 : 0) {
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        if (!done)
            usleep((useconds_t)nap);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return value;
}

int64_t ranks_sum(int64_t value) {
    return reduce(value, MPI_SUM);
}

int64_t ranks_most(int64_t value) {
    return reduce(value, MPI_MAX);
}

void ranks_leave(void) {
    ranks_sum(0); /* a launcher may kill the rest when one exits, so rank 0 speaks first */
    MPI_Finalize();
}

void ranks_broadcast(void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE)
        MPI_Bcast((char *)bytes + done,
                  size - done < LARGEST_MESSAGE ? (int)(size - done) : LARGEST_MESSAGE, MPI_BYTE, 0,
                  MPI_COMM_WORLD);
}

static const char *counted_things(const char *code) {
    return strcmp(code, "bad-pixels") == 0       ? "pixel readings"
           : strcmp(code, "clipped-voxels") == 0 ? "voxels"
                                                 : NULL;
}

bool ranks_add_up(const char *code) {
    return counted_things(code) != NULL;
}

static void show_warning(cli_job *job, const char *code, const char *message) {
    const char *things = counted_things(code), *rest = strstr(message, " were ");
    char total[1024];
    if (things && rest)
        snprintf(total, sizeof total, "%s %s%s", job_text(job, code), things, rest);
    job_warn(job, code, things && rest ? total : message);
}

/* Each is its code and its message, with their zeros. */
static int pack_warnings(char *bytes, const vxc_report *report) {
    char *end = bytes;
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(report, i)); i++)
        if ((size_t)(end - bytes) + strlen(warning->code) + strlen(warning->message) + 2 <=
            WARNING_BYTES)
            end = stpcpy(stpcpy(end, warning->code) + 1, warning->message) + 1;
    return (int)(end - bytes);
}

static void gather_warnings(cli_job *job) {
    char bytes[WARNING_BYTES];
    int size = pack_warnings(bytes, job->report);
    if (rank != 0) {
        MPI_Send(bytes, size, MPI_CHAR, 0, WARNINGS_TAG, MPI_COMM_WORLD);
        return;
    }
    for (int from = 0; from < ranks; from++) {
        MPI_Status received;
        if (from != 0) {
            MPI_Recv(bytes, WARNING_BYTES, MPI_CHAR, from, WARNINGS_TAG, MPI_COMM_WORLD, &received);
            MPI_Get_count(&received, MPI_CHAR, &size);
        }
        for (const char *code = bytes; code < bytes + size;) {
            const char *message = code + strlen(code) + 1;
            show_warning(job, code, message);
            code = message + strlen(message) + 1;
        }
    }
}

vxc_status ranks_agree(cli_job *job, vxc_status status) {
    if (verdict != VXC_OK)
        return verdict;
    /* The lowest rank that failed speaks, or else the lowest that was only stopped. */
    int64_t order = status == VXC_CANCELLED ? (int64_t)ranks + rank : rank;
    int64_t first = reduce(status == VXC_OK ? INT64_MAX : order, MPI_MIN);
    gather_warnings(job);
    if (first == INT64_MAX)
        return VXC_OK;
    struct {
        vxc_status status;
        char error[sizeof job->error];
    } failure = {status};
    int speaker = (int)(first % ranks);
    snprintf(failure.error, sizeof failure.error, "%s", job_error(job));
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, speaker, MPI_COMM_WORLD);
    if (speaker != 0) {
        job->error[0] = '\0';
        job_fail(job, failure.status, "rank %d: %s", speaker, failure.error);
    }
    return verdict = failure.status;
}

bool ranks_are_stopping(void) {
    int asked = 0;
    for (int i = 0; i < 2 && !asked; i++) /* one probe may only fetch what the next finds */
        MPI_Iprobe(MPI_ANY_SOURCE, STOP_TAG, MPI_COMM_WORLD, &asked, MPI_STATUS_IGNORE);
    return asked;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a request that is freed needs no wait
void ranks_end_work(bool failed) {
    bool asks = failed && !ranks_are_stopping();
    for (int to = 0; asks && to < ranks; to++) {
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_BYTE, to, STOP_TAG, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
    for (int64_t left = ranks_sum(asks); left > 0; left--)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, STOP_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
