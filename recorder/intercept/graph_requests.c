/* Gives an instance's kernel nodes their stand-ins before each launch. The graph keeps the
 * program's functions, since the program can read those back. */
#include "recorder/intercept/graphs.h"

#include "recorder/output/output.h"

static bool set_function(CUgraphExec instance, struct instance_node *node, CUfunction function) {
    if (function == function_in_instance(node))
        return true;
    const struct launch_shape *shape = &node->shape;
    size_t size = node->arguments.bytes.count;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, node->arguments.bytes.items,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    CUDA_KERNEL_NODE_PARAMS parameters = {function,
                                          (unsigned)shape->grid[0],
                                          (unsigned)shape->grid[1],
                                          (unsigned)shape->grid[2],
                                          (unsigned)shape->block[0],
                                          (unsigned)shape->block[1],
                                          (unsigned)shape->block[2],
                                          (unsigned)shape->shared_bytes,
                                          .extra = size ? extra : NULL};
    node->is_fixed = nvidia.cuGraphExecKernelNodeSetParams_v2(instance, node->handle, &parameters);
    node->stand_in = node->is_fixed ? node->stand_in : function;
    return !node->is_fixed;
}

static void set_code(CUgraphExec instance, struct instance_node *node, CUfunction recording,
                     CUfunction native) {
    if (set_function(instance, node, native ? native : recording))
        node->is_native = native;
    else if (node->is_native)
        recording_failed("cannot give a graph's node back the code that records");
}

void restore_node(CUgraphExec instance, struct instance_node *node) {
    if (node->is_native)
        set_code(instance, node, node->function, NULL);
}

static bool is_cooperative(struct instance_node *node) {
    CUkernelNodeAttrValue value = {0};
    if (node->kind == NODE_UNASKED)
        node->kind = nvidia.cuGraphKernelNodeGetAttribute(
                         node->handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value) ||
                             value.cooperative
                         ? NODE_COOPERATIVE
                         : NODE_PLAIN;
    return node->kind == NODE_COOPERATIVE;
}

/* Whether memory decides a kernel's events is known only once the nodes before it have been seen,
 * and the size of its clusters once it has run. Until then a node gets the code that records. */
static void prepare_node(struct context *context, CUgraphExec instance,
                         struct instance_node *node) {
    struct kernel *own = kernel_of_function(context, node->function);
    if (!own || own->module->context != context) {
        restore_node(instance, node);
        return;
    }
    struct choice *choice = &node->choice;
    *choice = (struct choice){
        kernel_to_launch(own, &node->shape, own->module->deferred && is_cooperative(node), false),
        node->shape, true};
    CUfunction recording = choice->kernel == own ? node->function : choice->kernel->handle;
    CUfunction native = NULL;
    if (node->has_run && !node->is_in_body) {
        apply_filters(choice);
        struct launch_inputs inputs = inputs_of(choice, &node->arguments);
        if (can_repeat(choice) && !depends_on_memory(&inputs))
            choice->repeat = find_repeat(&inputs, 0);
        apply_budget(choice, false);
        native = provide_code(choice);
    } else {
        choice->kernel = NULL;
    }
    set_code(instance, node, recording, native);
}

void graph_launch_requested(struct context *context, CUgraphExec instance) {
    size_t count = 0;
    struct instance_node *nodes = instance_nodes(instance, &count);
    for (struct instance_node *node = nodes; node && node < nodes + count; node++) {
        forget_choice(&node->choice);
        if (node->type == CU_GRAPH_NODE_TYPE_KERNEL && node->is_known && node->handle &&
            !node->is_fixed && (node->stand_in || !may_update_graphs_on_gpu()))
            prepare_node(context, instance, node);
        node->has_run = false;
    }
}
