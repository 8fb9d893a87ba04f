// Looks at what Ricci makes of a layer of a network, for a target that need not be in this machine:
//
//   example_inspection sm_90a
#include <cstdlib>
#include <exception>
#include <iostream>
#include <ricci/ricci.hpp>

int main(int count, char** arguments) try {
  const ricci::Plan plan = ricci::compile(R"(
    T[k,n] = W[n,k]
    H[m,n] = gelu(X[m,k] * T[k,n] + bias[n]))",
                                          {{"X", ricci::parse_spec("bf16[8192,1024]")},
                                           {"W", ricci::parse_spec("bf16[4096,1024]")},
                                           {"bias", ricci::parse_spec("bf16[4096]")}},
                                          {.target = count > 1 ? arguments[1] : ""});
  std::cout << plan.explain() << '\n' << plan.flops() / plan.bytes() << " flops for each byte\n";
  for (const ricci::Kernel& kernel : plan.kernels()) {
    std::cout << '\n' << kernel.name() << ", of the family " << kernel.family() << ":\n";
    std::cout << kernel.code(ricci::CodeStage::ir) << '\n';
    if (plan.target() != "cpu") std::cout << '\n' << kernel.source();
  }

  // The transpose is only a subscript, and the bias and the activation are the product's epilogue.
  return plan.explain().find("step 1") == std::string::npos ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
