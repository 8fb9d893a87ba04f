#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/report/formats.hpp"
#include "runtime/report/phrases.hpp"

namespace ricci::runtime {
namespace {

/// The page has no script, and its policy forbids any, and all that would be fetched.
constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>A plan of Ricci's</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
pre, code, svg text { font: 13px/1.45 ui-monospace, monospace; }
pre { background: #8881; padding: .7rem 1rem; border-radius: 6px; white-space: pre-wrap; overflow-wrap: anywhere; }
details pre { white-space: pre; overflow: auto; max-height: 40rem; }
summary { cursor: pointer; }
table { border-collapse: collapse; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #8884; text-align: right; white-space: nowrap; }
th:nth-last-child(-n+2), td:nth-last-child(-n+2) { text-align: left; }
td:last-child { white-space: normal; }
.tree { overflow: auto; max-height: 48rem; }
svg text { fill: currentColor; text-anchor: middle; }
svg rect { fill: #e8590c; stroke: #888; }
svg line { stroke: #888; }
</style>
)";

std::string escaped(std::string_view text) {
  static const std::map<char, std::string_view> entities = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  std::string html;
  for (const char& byte : text) html += entities.contains(byte) ? entities.at(byte) : std::string_view(&byte, 1);
  return html;
}

/// Draws each step below what it reads. An input is drawn again for each step that reads it.
class Tree {
 public:
  explicit Tree(const Recipe& recipe) : recipe_(recipe) {}

  void add(const StepTime& time, double share) {
    const StepReport& step = recipe_.steps[time.step];
    int row = 1;
    std::vector<Cell> sources;
    for (const std::size_t other : step.steps_read) row = std::max(row, sources.emplace_back(steps_[other]).row + 1);
    for (const std::size_t input : step.inputs_read) {
      const std::string name =
          recipe_.signature.has_names() ? recipe_.signature.inputs[input] : fmt::format("in{}", input);
      boxes_ += box(sources.emplace_back(place(row - 1, 0)), name, to_string(recipe_.inputs[input]), 0, "");
    }
    double middle = 0;
    for (const Cell& source : sources) middle += source.column / static_cast<double>(sources.size());
    const Cell cell = steps_.emplace_back(place(row, middle));
    for (const Cell& source : sources) {
      lines_ += fmt::format(R"(<line x1="{:.0f}" y1="{}" x2="{:.0f}" y2="{}"/>)", source.x(), source.y() + box_height,
                            cell.x(), cell.y());
    }
    const std::string stored = step.description.substr(step.description.rfind('\n') + 1);
    boxes_ += fmt::format(
        "<a href=\"#step{}\">{}</a>\n", time.step,
        box(cell, stored.substr(0, stored.find(" = ")),
            fmt::format("step {}: {}", time.step, spell_seconds(time.seconds)), 0.1 + 0.6 * share, step.description));
  }

  std::string svg() const {
    return fmt::format("<div class=\"tree\"><svg width=\"{:.0f}\" height=\"{}\">\n{}\n{}</svg></div>\n",
                       std::ranges::max(free_columns_) * column_width, std::ssize(free_columns_) * row_height, lines_,
                       boxes_);
  }

 private:
  static constexpr int column_width = 190;
  static constexpr int row_height = 76;
  static constexpr int box_width = 176;
  static constexpr int box_height = 44;
  static constexpr std::size_t box_characters = 21;

  struct Cell {
    int row = 0;
    double column = 0;

    double x() const { return (column + 0.5) * column_width; }
    int y() const { return row * row_height + 1; }
  };

  Cell place(int row, double column) {
    free_columns_.resize(std::max<std::size_t>(free_columns_.size(), row + 1));
    column = std::max(column, free_columns_[row]);
    free_columns_[row] = column + 1;
    return {row, column};
  }

  /// A long label is squeezed, and never cut.
  static std::string label(const Cell& cell, int line, std::string_view text) {
    const std::string squeeze = fmt::format(R"( textLength="{}" lengthAdjust="spacingAndGlyphs")", box_width - 10);
    return fmt::format(R"(<text x="{:.0f}" y="{}"{}>{}</text>)", cell.x(), cell.y() + 18 * line,
                       text.size() > box_characters ? squeeze : "", escaped(text));
  }

  static std::string box(const Cell& cell, std::string_view name, std::string_view figure, double shade,
                         std::string_view hint) {
    return fmt::format(
        R"(<g><title>{}</title><rect x="{:.0f}" y="{}" width="{}" height="{}" rx="6" fill-opacity="{:.2f}"/>{}{}</g>)",
        escaped(hint), cell.x() - box_width / 2.0, cell.y(), box_width, box_height, shade, label(cell, 1, name),
        label(cell, 2, figure));
  }

  const Recipe& recipe_;
  std::vector<Cell> steps_;
  std::vector<double> free_columns_ = {0};  ///< For each row.
  std::string lines_;
  std::string boxes_;
};

std::string draw_tree(const Report& report) {
  const Recipe& recipe = report.recipe;
  Measurement times = report.measurement.value_or(Measurement{.seconds = predicted_seconds(recipe)});
  const std::vector<double> runs = count_step_runs(recipe);
  for (std::size_t step = times.steps.size(); step < runs.size(); ++step) {
    times.steps.push_back({step, runs[step] * recipe.steps[step].predicted_seconds});
  }
  std::ranges::sort(times.steps, {}, &StepTime::step);
  Tree tree(recipe);
  for (const StepTime& time : times.steps) tree.add(time, times.seconds > 0 ? time.seconds / times.seconds : 0);
  return fmt::format("<h2>The tree, with {} times</h2>\n{}", report.measurement ? "measured" : "predicted", tree.svg());
}

std::string tabulate_times(const Recipe& recipe, const Measurement& measurement) {
  std::string html = fmt::format(
      "<h2>Times</h2>\n<p>Measured {} on {}; predicted {}. The floor is the least time that the device allows, as a "
      "share of "
      "the measured one.</p>\n<table>\n<tr><th>step<th>share<th>measured<th>predicted<th>floor<th>bound by<th>source\n",
      spell_seconds(measurement.seconds), escaped(measurement.device), spell_seconds(measurement.predicted_seconds));
  for (const StepTime& time : measurement.steps) {
    html += fmt::format("<tr><td><a href=\"#step{0}\">{0}</a><td>{1}<td>{2}<td>{3}<td>{4}<td>{5}<td><code>{6}</code>\n",
                        time.step, spell_share(time.seconds, measurement.seconds), spell_seconds(time.seconds),
                        spell_seconds(time.predicted_seconds), spell_share(time.floor_seconds, time.seconds),
                        escaped(time.bound), escaped(source_of(recipe.steps[time.step])));
  }
  return html + "</table>\n";
}

/// Steps that share a kernel's code link to its first listing.
std::string list_steps(const Recipe& recipe) {
  const std::vector<double> runs = count_step_runs(recipe);
  std::map<std::size_t, std::size_t> first_steps;
  std::string html;
  auto launch = recipe.launches.begin();
  for (std::size_t step = 0; step < runs.size(); ++step) {
    html += fmt::format("<h2 id=\"step{0}\">Step {0}</h2>\n<pre><b>{1}</b>\n{2}</pre>\n", step,
                        escaped(recipe.steps[step].description), escaped(describe_step(recipe, step, runs[step])));
    for (; launch != recipe.launches.end() && launch->step == step; ++launch) {
      const auto [first, is_new] = first_steps.try_emplace(launch->binary, step);
      html += is_new ? fmt::format("<details><summary>The code of <code>{}</code></summary><pre>{}</pre></details>\n",
                                   escaped(launch->name), escaped(recipe.sources[launch->binary]))
                     : fmt::format("<p>Its code is that of <a href=\"#step{0}\">step {0}</a>.</p>\n", first->second);
    }
  }
  return html;
}

}  // namespace

std::string as_html(const Report& report) {
  return fmt::format("{}<h1>Plan</h1>\n<pre>{}</pre>\n{}{}{}</html>\n", page_head,
                     escaped(describe_plan(report.plan, report.recipe)),
                     report.measurement ? tabulate_times(report.recipe, *report.measurement) : "", draw_tree(report),
                     list_steps(report.recipe));
}

}  // namespace ricci::runtime
