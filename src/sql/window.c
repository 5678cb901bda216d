/* Window specifications and their frames. */
#include "sql/parser.h"

static FrameEdge read_edge(Parser *parser, const Node **offset) {
    if (take(parser, "UNBOUNDED PRECEDING")) {
        return EDGE_UNBOUNDED_PRECEDING;
    }
    if (take(parser, "UNBOUNDED FOLLOWING")) {
        return EDGE_UNBOUNDED_FOLLOWING;
    }
    if (take(parser, "CURRENT ROW")) {
        return EDGE_CURRENT_ROW;
    }
    if (peek(parser)->kind != TOKEN_NUMBER && !next_is(parser, "?") &&
        !next_is(parser, "INTERVAL")) {
        parser_expected(parser, "UNBOUNDED, CURRENT ROW, a number or an interval");
    }
    *offset = next_is(parser, "INTERVAL") ? read_operand(parser) : read_constant(parser);
    if (take(parser, "PRECEDING")) {
        return EDGE_PRECEDING;
    }
    expect(parser, "FOLLOWING");
    return EDGE_FOLLOWING;
}

bool frame_is_ordered(const Frame *frame) {
    return frame->end >= frame->start && frame->start != EDGE_UNBOUNDED_FOLLOWING &&
           frame->end != EDGE_UNBOUNDED_PRECEDING;
}

static const Node *read_frame(Parser *parser) {
    Token start = take_token(parser);
    Frame frame = {.is_range = token_is(&start, "RANGE"), .end = EDGE_CURRENT_ROW};
    bool has_end = take(parser, "BETWEEN");
    frame.start = read_edge(parser, &frame.start_offset);
    if (has_end) {
        expect(parser, "AND");
        frame.end = read_edge(parser, &frame.end_offset);
    }
    if (!frame_is_ordered(&frame)) {
        parser_fail(parser, ERROR_BAD_WINDOW_FRAME,
                    "The window frame at line %u, column %u ends before it starts",
                    start.position.line, start.position.column);
    }
    REFUSE_ANY(parser, "EXCLUDE");
    return NEW_NODE(parser, start, NODE_FRAME, .frame = frame);
}

static bool next_is_frame(Parser *parser) {
    if (next_is(parser, "GROUPS")) {
        parser_refuse(parser, "GROUPS frames");
    }
    return next_is(parser, "ROWS") || next_is(parser, "RANGE");
}

const Node *read_window(Parser *parser, const char *name) {
    Token start = *peek(parser);
    WindowSpecification window = {.name = name};
    if ((!name || is_hive(parser)) && !next_is(parser, "(")) {
        window.base = read_name(parser, "a window");
        return NEW_NODE(parser, start, NODE_WINDOW, .window = window);
    }
    expect(parser, "(");
    if (!next_is_frame(parser) && !next_is_arrangement(parser) && next_is_name(parser)) {
        window.base = read_name(parser, "a window");
    }
    if (take(parser, "PARTITION BY")) {
        window.partition = read_keys(parser);
    }
    if (next_is_arrangement(parser) && (window.partition.count == 0 || next_is(parser, "SORT"))) {
        Sort sort = read_arrangement(parser);
        window.partition = window.partition.count > 0 ? window.partition : sort.distribution;
        window.order = sort.keys;
    }
    if (window.order.count == 0) {
        window.order = read_order_by(parser);
    }
    window.frame = next_is_frame(parser) ? read_frame(parser) : NULL;
    expect(parser, ")");
    return NEW_NODE(parser, start, NODE_WINDOW, .window = window);
}
