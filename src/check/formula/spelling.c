#include "check/formula/spelling.h"

int spellings_of(const struct program *program, const struct node *node,
                 struct spelling spellings[MAX_SPELLINGS]) {
    int count = 0;
    spellings[count++] = (struct spelling){.node = *node};
    bool subtracts = node->op == NODE_SUBTRACT;
    for (int side = 0; side < 2 && (subtracts || node->op == NODE_ADD); side++) {
        const struct node *product = &program->nodes[node->arguments[side]];
        bool negates = subtracts && side == 1;
        for (; product->op == NODE_NEGATE; negates = !negates)
            product = &program->nodes[product->arguments[0]];
        if (product->op != NODE_MULTIPLY)
            continue;
        struct node fused = {
            NODE_FMA, node->type, 3,
            .arguments = {product->arguments[0], product->arguments[1], node->arguments[1 - side]}};
        spellings[count++] = (struct spelling){fused, negates, subtracts && side == 0};
    }
    return count;
}

int spelling_mask(const struct program *program, const struct node *node) {
    for (int side = 0; side < 2 && node->op == NODE_MULTIPLY; side++) {
        const struct node *factor = &program->nodes[node->arguments[side]];
        if (factor->op == NODE_CAST && program->nodes[factor->arguments[0]].type == DTYPE_BOOL)
            return factor->arguments[0];
    }
    return -1;
}

bool spelling_may_skip_f32(const struct program *program, const struct node *node) {
    if (node->op != NODE_CAST || (node->type != DTYPE_F16 && node->type != DTYPE_BF16))
        return false;
    const struct node *sum = &program->nodes[node->arguments[0]];
    struct spelling spellings[MAX_SPELLINGS];
    return sum->type == DTYPE_F32 &&
           (sum->op == NODE_FMA || spellings_of(program, sum, spellings) > 1);
}
