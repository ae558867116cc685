/* Stripes are the fine detail of a profile. A wall that is centred on the axis is such detail too,
 * and two things tell it from a fault of the detector:
 *
 * - Its place. A wall shows on both sides of the axis, and a fault on one.
 * - Its shape. A fault begins and ends with equal jumps. Rays inside a wall still cross it, so its
 *   shadow has a tail toward the axis. This is all there is to go by where an offset detector sees
 *   one side only.
 *
 * So sharp stripes go first, by their shape. Of the remaining detail, what is no larger than the
 * row's usual stripes goes, and so does what the other side of the axis is seen to lack. Last come
 * sharp stripes that lie among walls.
 *
 * correct/stripes.h describes the functions. The including file defines next_marked(). */

enum { WALL_REACH = 2 };       /* columns beside a wall that are left alone too */
enum { FEWEST_MIRRORED = 12 }; /* columns that show how far the two sides usually differ */
#define STANDS_OUT 3.5F        /* times the usual size of a stripe */
#define SHARPNESS 0.25F        /* how uneven a sharp stripe may be, as a share of its height */

/* A vxc_stripe_search, and what it has found. */
typedef struct {
    int count, widest;
    double twice_axis;
    float usual;       /* the size of its stripes */
    float least_block; /* the height that a sharp one must have */
} row_facts;

/* Many walls raise the mean size of the detail, and would so pass for usual stripes. Two other
 * measures cap it, each scaled to lie well above it when there are only random stripes: the detail
 * between the walls, and how far each column lies from the two nearest its mirror image. */
VXC_VECTORISED VXC_INNER float usual_stripe(const row_facts *row, vxc_given detail,
                                            vxc_floats spare) {
    float usual = fminf(vxc_usual_size(detail, row->count),
                        4.5F * vxc_size_quantile(detail, row->count, 0.25F));
    for (int side = -1; side <= 1; side += 2) { /* the axis may be a little off, either way */
        int twice = (int)floor(row->twice_axis + 0.5 * side), seen = 0;
        for (int x = VXC_MAX(twice + 2 - row->count, 0); x <= VXC_MIN(twice, row->count - 1); x++) {
            float a = detail[twice - x], b = detail[twice - x + 1];
            spare[seen++] = detail[x] - VXC_CLAMP(detail[x], VXC_MIN(a, b), VXC_MAX(a, b));
        }
        if (seen >= FEWEST_MIRRORED)
            usual = fminf(usual, 2 * vxc_size_quantile(spare, seen, 0.65F));
    }
    return usual;
}

/* About the size of random stripes, from third differences, in which the tails of walls vanish. */
VXC_VECTORISED VXC_INNER float roughness(vxc_given p, int count, vxc_floats spare) {
    for (int x = 3; x < count; x++)
        spare[x - 3] = p[x] - 3 * (p[x - 1] - p[x - 2]) - p[x - 3];
    return count > 3 ? 0.8F * vxc_size_quantile(spare, count - 3, 0.25F) : INFINITY;
}

VXC_INNER int mirror_of(const row_facts *row, int x) {
    return (int)(row->twice_axis + 2.5) - 2 - x; /* the axis is at -1 or more */
}

/* The greatest of `sign` times the values at and beside `middle`, but for that of column `own`. */
VXC_INNER float greatest_near(const row_facts *row, vxc_given values, float sign, int middle,
                              int own) {
    float most = 0;
    for (int at = middle - 1; at <= middle + 1; at++)
        most = VXC_MAX(most, at >= 0 && at < row->count && at != own ? sign * values[at] : 0);
    return most;
}

/* How far the step to column x is from the step before it. */
VXC_PIXEL_FUNCTION float jump_at(vxc_given p, int x) {
    return fabsf(p[x] - p[x - 1] - (p[x - 1] - p[x - 2]));
}

/* Whether the step to x is a jump too. That at `first` is no slope to compare it with. */
VXC_PIXEL_FUNCTION bool ends_block(vxc_given p, int first, int x) {
    int before = x - 1 - (x == first + 1);
    return fabsf(p[x] - p[x - 1] - (p[before] - p[before - 1])) > 0.6F * jump_at(p, first);
}

/* The column before which a block must end if it begins with a jump at `first`; that is `first`
 * itself if there is none. A block ends at the next jump, and two columns before `end`. */
VXC_INNER int block_end(const row_facts *row, vxc_given p, int first, int end) {
    if (jump_at(p, first) <= row->least_block)
        return first;
    int x = first + 1;
    while (x < VXC_MIN(first + row->widest, end - 2) && !ends_block(p, first, x))
        x++;
    return x;
}

/* How far columns first..last are raised as a block above a smooth profile, or 0 if they are
 * not. It reads two more columns on each side. */
VXC_PIXEL_FUNCTION float block_height(const row_facts *row, vxc_given p, int first, int last) {
    float before = p[first - 1] - p[first - 2], after = p[last + 2] - p[last + 1];
    float bend = (after - before) / (float)(last - first + 3); /* the slope's change per column */
    float up = p[first] - p[first - 1] - (before + bend),
          down = p[last] - p[last + 1] + after - bend;
    float height = 0.5F * (up + down), size = fabsf(height);
    float uneven = VXC_MAX(fabsf(up - down), 3 * fabsf(bend));
    VXC_SHORT_LOOP
    for (int k = 0; k < last - first; k++)
        uneven = VXC_MAX(uneven,
                         fabsf(p[first + k + 1] - p[first + k] - before - bend * (float)(k + 2)));
    float noise = VXC_MIN(row->least_block, (first == last ? 0.5F : 0.15F) * size);
    return size > row->least_block && uneven < SHARPNESS * size + noise ? height : 0;
}

VXC_PIXEL_FUNCTION void mark_all(vxc_marks marks, int count) {
    for (int x = 0; x < count; x++)
        marks[x] = 1;
}

VXC_VECTORISED VXC_INNER void mark_above(vxc_marks VXC_ALONE marks, vxc_given values, int count,
                                         float size) {
    for (int x = 0; x < count; x++)
        marks[x] = fabsf(values[x]) > size;
}

/* Above 0 if a block that begins at p[0] has that width, or may be wider and `wider` is above 0.
 * These are floats, since GCC makes no vector code of the same in truth values. */
VXC_PIXEL_FUNCTION float may_be_block(const row_facts *row, vxc_given p, int width, float wider) {
    return fabsf(block_height(row, p, 0, width - 1)) + (ends_block(p, 0, width) ? 0 : wider);
}

/* Clears the columns at which no block begins. That is known if the next jump is near. */
VXC_VECTORISED VXC_INNER void mark_blocks(vxc_marks VXC_ALONE marks, const row_facts *facts,
                                          vxc_given VXC_ALONE p) {
    enum { NEAR = 5 };
    const row_facts row = *facts;
    mark_all(marks, row.count);
    for (int first = 2; first < row.count - NEAR - 1; first++) {
        vxc_given at = p + first;
        float may = 1;
        VXC_WHOLE_LOOP
        for (int width = NEAR; width > 0; width--)
            may = may_be_block(&row, at, width, may);
        marks[first] = (jump_at(at, 0) > row.least_block ? may : 0) > 0;
    }
}

/* Takes the sharp stripes out of `clean` and its detail. Returns whether any was high enough to
 * have moved the smoothed copy. A block that the other side of the axis has too is the sample's,
 * and so is one that is its own mirror image. */
VXC_INNER bool remove_sharp(const row_facts *row, vxc_floats clean, vxc_floats detail,
                            vxc_marks marks) {
    bool any = false;
    int end = row->count - 2;
    mark_blocks(marks, row, clean);
    for (int first = 1; (first = next_marked(marks, first + 1, end)) < end;) {
        for (int last = first, stop = block_end(row, clean, first, row->count); last < stop;
             last++) {
            float height = block_height(row, clean, first, last), sign = copysignf(1, height);
            if (height == 0)
                continue;
            int middle = (first + last) / 2, own = first == last ? first : -1;
            float mirrored = greatest_near(row, detail, sign, mirror_of(row, middle), own);
            if (mirrored > 0.5F * sign * height && mirrored < 2 * sign * height)
                continue;
            for (int x = first; x <= last; x++) {
                clean[x] -= height;
                detail[x] -= height;
            }
            mark_all(marks + first, last + 3 - first); /* their jumps have changed */
            any |= fabsf(height) > 3 * row->least_block;
            break;
        }
    }
    return any;
}

/* Whether detail that stands out at x may be a wall's. A sharp wall falls differently between the
 * columns on each side, so strong detail of either sign counts, and from further away. */
VXC_INNER bool may_be_wall(const row_facts *row, vxc_given detail, int x) {
    int mirror = mirror_of(row, x);
    float size = fabsf(detail[x]), sign = copysignf(1, detail[x]), limit = STANDS_OUT * row->usual;
    if (mirror < 0 || mirror >= row->count)
        return true;
    int own = size < 2 * limit; /* on the axis, only strong detail is mirrored by its neighbour */
    float any = 0, alike = 0;
    for (int k = -WALL_REACH; k <= WALL_REACH; k++) {
        int at = mirror + k;
        float value = at >= 0 && at < row->count && abs(at - x) > own ? detail[at] : 0;
        any = VXC_MAX(any, fabsf(value));
        alike = VXC_MAX(alike, abs(k) <= 1 ? sign * value : 0);
    }
    return any > VXC_MAX(1.5F * limit, 0.3F * size) || alike > VXC_MAX(0.6F * limit, 0.2F * size);
}

/* Gives each column the size of the largest wall near it. Faint ones may be stripes that mirror
 * each other by chance, and shield fewer columns. */
VXC_INNER void find_walls(vxc_floats walls, const row_facts *row, vxc_given detail,
                          vxc_marks marks) {
    float limit = STANDS_OUT * row->usual;
    fill_line(walls, row->count, 0);
    mark_above(marks, detail, row->count, limit);
    for (int x = -1; (x = next_marked(marks, x + 1, row->count)) < row->count;) {
        if (!may_be_wall(row, detail, x))
            continue;
        float size = fabsf(detail[x]);
        int reach = size > 1.5F * limit ? WALL_REACH : WALL_REACH - 1;
        for (int at = VXC_MAX(x - reach, 0); at <= VXC_MIN(x + reach, row->count - 1); at++)
            walls[at] = VXC_MAX(walls[at], size);
    }
}

/* The Catmull-Rom cubic, from p[1] at t = 0 to p[2] at t = 1. */
VXC_INNER float interpolate(vxc_given p, float t) {
    float cubic = 3 * (p[1] - p[2]) + p[3] - p[0], square = 2 * p[0] - 5 * p[1] + 4 * p[2] - p[3];
    return p[1] + 0.5F * t * (p[2] - p[0] + t * (square + t * cubic));
}

/* Whether the sample's radial density gets plainly smoother if columns first..last are lowered by
 * `height`. Near one radius, Abel's inversion is a derivative of order 1/2 taken toward the axis,
 * so the density's steps are one of order 3/2, whose taps are those of (1 - z)^(3/2). */
VXC_INNER bool smooths_density(const row_facts *row, vxc_given profile, int first, int last,
                               float height) {
    const float taps[] = {1, -1.5F, 0.375F, 0.0625F, 0.0234F, 0.0117F, 0.0068F, 0.0206F};
    int outward = first + last > row->twice_axis ? 1 : -1, outer = outward > 0 ? last : first;
    float gain = 0;
    for (int k = 0; k <= last - first + 2; k++) {
        float step = 0, change = 0;
        for (int tap = 0; tap < (int)(sizeof taps / sizeof *taps); tap++) {
            int x = VXC_CLAMP(outer + (tap - k) * outward, 0, row->count - 1);
            step += taps[tap] * profile[x];
            change += x >= first && x <= last ? taps[tap] * height : 0;
        }
        gain += fabsf(step) - fabsf(step - change);
    }
    return gain > fabsf(height);
}

VXC_INNER float span(vxc_given p, int first, int last) {
    float low = p[first], high = low;
    for (int x = first + 1; x <= last; x++) {
        low = VXC_MIN(low, p[x]);
        high = VXC_MAX(high, p[x]);
    }
    return high - low;
}

/* Whether most edges of walls, in columns start to end, vanish in the difference from the mirror
 * image. A stripe's own edges are on one side only, and do not count. */
VXC_VECTORISED VXC_INNER bool edges_cancel(vxc_given profile, vxc_given difference, vxc_given walls,
                                           int start, int end) {
    int edges = 0, left = 0;
    for (int x = start + 1; x < end; x++) {
        float step = profile[x] - profile[x - 1], rest = difference[x] - difference[x - 1];
        float shared = VXC_MIN(fabsf(step), fabsf(step - rest));
        int is_edge = (walls[x] > 0) & (shared > 0.5F * walls[x]);
        edges += is_edge;
        left += is_edge & (fabsf(rest) > 0.1F * shared);
    }
    return 5 * left < edges;
}

/* Walls hide the shape of a stripe that lies among them, but cancel in the difference between the
 * two sides of the axis. A stripe shows twice in that, and belongs to the side that it roughens. */
VXC_VECTORISED VXC_INNER void remove_among_walls(row_facts row, vxc_floats clean, vxc_given walls,
                                                 vxc_floats VXC_ALONE difference, vxc_marks marks) {
    int whole = (int)floor(row.twice_axis);
    int start = VXC_MAX(whole + 3 - row.count, 0), end = VXC_MIN(whole, row.count);
    mark_above(marks, walls, row.count, 0);
    if (end - start < FEWEST_MIRRORED || next_marked(marks, start + 2, end - 2) == end - 2)
        return;
    float t = (float)(row.twice_axis - whole);
    for (int x = start; x < end; x++)
        difference[x] = clean[x] - interpolate(clean + whole - x - 1, t);
    /* A sharp wall cancels poorly between columns, or if the axis is a little off. */
    float doubt =
        edges_cancel(clean, difference, walls, start, end) ? 0 : fmaxf(8 * t * (1 - t), 0.5F);
    row.least_block = fmaxf(1e-4F, 5 * vxc_size_quantile(difference + start, end - start, 0.75F));
    for (int first = start + 1; (first = next_marked(marks, first + 1, end - 2)) < end - 2;) {
        for (int last = first, stop = block_end(&row, difference, first, end); last < stop;
             last++) {
            float height = block_height(&row, difference, first, last);
            if (height == 0 ||
                fabsf(height) <= doubt * span(clean, whole - last - 1, whole - first + 2) ||
                !smooths_density(&row, clean, first, last, height))
                continue;
            for (int x = first; x <= last; x++)
                clean[x] -= height;
            break;
        }
    }
}

VXC_VECTORISED VXC_INNER void remove_free_detail(vxc_floats VXC_ALONE clean, vxc_given detail,
                                                 vxc_given walls, int count) {
    for (int x = 0; x < count; x++)
        clean[x] -= fabsf(detail[x]) > 3 * walls[x] ? detail[x] : 0;
}

VXC_OUTER float vxc_find_stripes(vxc_floats stripes, vxc_given profile, vxc_stripe_search search,
                                 vxc_floats spare) {
    const int count = search.count;
    row_facts facts = {count, search.widest, search.twice_axis};
    vxc_floats detail = spare, clean = detail + count, walls = clean + count, rest = walls + count;
    vxc_profile_detail(detail, profile, count, facts.widest, rest);
    facts.usual = usual_stripe(&facts, detail, walls);
    facts.least_block = STANDS_OUT * fminf(facts.usual, roughness(profile, count, walls));
    copy_line(clean, profile, count);
    vxc_marks marks = VXC_AS_MARKS(rest);
    if (remove_sharp(&facts, clean, detail, marks))
        vxc_profile_detail(detail, clean, count, facts.widest, rest);

    find_walls(walls, &facts, detail, marks);
    remove_free_detail(clean, detail, walls, count);
    remove_among_walls(facts, clean, walls, detail, marks);
    for (int x = 0; x < count; x++)
        stripes[x] = profile[x] - clean[x];
    return facts.usual;
}

/* An edge that moves a little is sharp at each rank and blurred in the mean, so their difference
 * looks like a stripe. A true one is also detail in the rank's own profile, which an edge is not.
 */
VXC_VECTORISED VXC_INNER void spare_edges(vxc_floats VXC_ALONE stripes, vxc_given VXC_ALONE detail,
                                          int count, float usual) {
    for (int x = 0; x < count; x++) {
        float seen = 2 * detail[x];
        stripes[x] = VXC_CLAMP(stripes[x], VXC_MIN(seen, 0) - usual, VXC_MAX(seen, 0) + usual);
    }
}

VXC_OUTER float vxc_find_varying_stripes(vxc_floats stripes, vxc_given level, vxc_given profile,
                                         vxc_stripe_search search, vxc_floats spare) {
    float usual = vxc_find_stripes(stripes, profile, search, spare);
    vxc_profile_detail(spare, level, search.count, search.widest, spare + search.count);
    spare_edges(stripes, spare, search.count, usual);
    return usual;
}
