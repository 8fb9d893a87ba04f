#include "runtime/cuda/driver/graph.hpp"

#include "runtime/cuda/driver/driver.hpp"

namespace ricci::cuda {

void Graph::Deleter::operator()(CUgraph graph) const { driver().graph_destroy(graph); }
void Graph::Deleter::operator()(CUgraphExec executable) const { driver().graph_executable_destroy(executable); }

Graph::Graph() {
  CUgraph graph = nullptr;
  check(driver().graph_create(&graph, 0), "make a graph");
  graph_.reset(graph);
}

void Graph::add(const CUDA_KERNEL_NODE_PARAMS& kernel) {
  CUgraphNode node = nullptr;
  const CUgraphNode* before = nodes_.empty() ? nullptr : &nodes_.back();
  check(driver().graph_add_kernel(&node, graph_.get(), before, nodes_.empty() ? 0 : 1, &kernel),
        "add a kernel to a graph");
  nodes_.push_back(node);
}

void Graph::change(std::size_t position, const CUDA_KERNEL_NODE_PARAMS& kernel) {
  check(driver().graph_change_kernel(executable_.get(), nodes_[position], &kernel), "change a kernel of a graph");
}

void Graph::launch(CUstream stream) {
  if (!executable_) {
    CUgraphExec executable = nullptr;
    check(driver().graph_instantiate(&executable, graph_.get(), 0), "instantiate a graph");
    executable_.reset(executable);
  }
  check(driver().graph_launch(executable_.get(), stream), "launch a graph");
}

}  // namespace ricci::cuda
