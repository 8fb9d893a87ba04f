// The operations that name axes by labels.
#include <algorithm>

#include "compiler/support/fail.hpp"
#include "ricci/operations.hpp"
#include "runtime/operations/functions.hpp"
#include "runtime/operations/statement.hpp"

namespace ricci {
namespace {

using operations::combine;
using operations::function_of;
using operations::Statement;
using operations::Term;
using operations::View;
using operations::view_of;

Term scaled(Statement& statement, const std::string& factor_name, const Number& factor, const std::string& name,
            const Operand& operand) {
  return statement.scale(factor_name, factor, statement.read(view_of(name, operand)));
}

Term reduction(Statement& statement, const Number& alpha, Combiner combiner, const Operand& a) {
  const Term terms = statement.read_to_reduce(view_of("A", a));
  return statement.scale("alpha", alpha, statement.reduce(function_of(combiner), terms));
}

Term contraction(Statement& statement, const Number& alpha, const Operand& a, const Operand& b) {
  const Term left = statement.read_to_reduce(view_of("A", a));
  const Term terms = combine(ir::Function::multiply, left, statement.read_to_reduce(view_of("B", b)));
  return statement.scale("alpha", alpha, statement.reduce(ir::Function::add, terms));
}

}  // namespace

void permute(Number alpha, const Operand& a, const Destination& b, const Options& options) {
  Statement statement(view_of("B", b));
  statement.run(scaled(statement, "alpha", alpha, "A", a), options);
}

void elementwise(Number alpha, const Operand& a, Combiner f, Number gamma, const Operand& c, const Destination& d,
                 const Options& options) {
  Statement statement(view_of("D", d));
  const Term first = scaled(statement, "alpha", alpha, "A", a);
  statement.run(combine(function_of(f), first, scaled(statement, "gamma", gamma, "C", c)), options);
}

void elementwise(Number alpha, const Operand& a, Combiner f, Number beta, const Operand& b, Combiner g, Number gamma,
                 const Operand& c, const Destination& d, const Options& options) {
  Statement statement(view_of("D", d));
  const Term first = scaled(statement, "alpha", alpha, "A", a);
  const Term pair = combine(function_of(f), first, scaled(statement, "beta", beta, "B", b));
  statement.run(combine(function_of(g), pair, scaled(statement, "gamma", gamma, "C", c)), options);
}

void reduce(Number alpha, Combiner combiner, const Operand& a, Number beta, const Operand& c, const Destination& d,
            const Options& options) {
  Statement statement(view_of("D", d));
  const Term first = reduction(statement, alpha, combiner, a);
  statement.run(combine(ir::Function::add, first, scaled(statement, "beta", beta, "C", c)), options);
}

void reduce(Number alpha, Combiner combiner, const Operand& a, const Destination& d, const Options& options) {
  Statement statement(view_of("D", d));
  statement.run(reduction(statement, alpha, combiner, a), options);
}

void contract(Number alpha, const Operand& a, const Operand& b, Number beta, const Operand& c, const Destination& d,
              const Options& options) {
  Statement statement(view_of("D", d));
  const Term first = contraction(statement, alpha, a, b);
  statement.run(combine(ir::Function::add, first, scaled(statement, "beta", beta, "C", c)), options);
}

void contract(Number alpha, const Operand& a, const Operand& b, const Destination& d, const Options& options) {
  Statement statement(view_of("D", d));
  statement.run(contraction(statement, alpha, a, b), options);
}

void outer(const Operand& a, const Operand& b, const Destination& d, const Options& options) {
  Statement statement(view_of("D", d));
  const Term left = statement.read(view_of("A", a));
  statement.run(combine(ir::Function::multiply, left, statement.read(view_of("B", b))), options);
}

void trace(const Operand& a, const Destination& d, const Options& options) {
  const View destination = view_of("D", d);
  Statement statement(destination);
  const View operand = view_of("A", a);
  for (const std::string& label : operand.labels) {
    if (std::ranges::count(operand.labels, label) == 1 && std::ranges::count(destination.labels, label) == 0) {
      fail(ErrorKind::shape, "A has the label {} once and D lacks it, but a trace sums only repeated labels", label);
    }
  }
  statement.run(statement.reduce(ir::Function::add, statement.read_to_reduce(operand)), options);
}

void adjacent_difference(const Operand& a, const std::string& along, const Destination& d, Side side, Binary f,
                         const Options& options) {
  Statement statement(view_of("D", d));
  const operations::Labels labels = operations::parse_labels(along, "`along`");
  if (labels.size() != 1) fail(ErrorKind::syntax, "`along` must be one label, but has {}", labels.size());
  statement.run(statement.with_neighbour(view_of("A", a), labels[0], side, function_of(f)), options);
}

}  // namespace ricci
