#include "diagnostics/acceptance/report.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

namespace quadrille::acceptance {

using enum Outcome;

std::string_view nameOf(Outcome outcome)
{
    return outcome == Skip ? "SKIP" : outcome == Pass ? "PASS" : "FAIL";
}

std::string_view keyOf(Backend backend)
{
    return backend == Backend::Host ? "cpu" : backend == Backend::Cuda ? "cuda" : "opencl";
}

std::string Finding::place() const
{
    return fmt::format("rank {} on {}{}", rank, host, gpuId < 0 ? "" : fmt::format(", GPU #{}", gpuId));
}

Outcome Item::outcome() const
{
    return findings.empty() ? Skip : std::ranges::max(findings, {}, &Finding::outcome).outcome;
}

std::string Item::reason() const
{
    const auto isLikeTheFirst = [&](const Finding& other) { return other.reason == findings[0].reason; };
    const bool hasFailed = outcome() == Fail;
    if (!hasFailed && !findings.empty() && std::ranges::all_of(findings, isLikeTheFirst))
        return findings[0].reason;

    const int mostShown = hasFailed ? 8 : 1;
    std::vector<std::string> lines;
    for (const Outcome kind : hasFailed ? std::vector{Fail} : std::vector{Pass, Skip}) {
        int count = 0;
        for (const Finding& finding : findings)
            if (finding.outcome == kind && ++count <= mostShown)
                lines.push_back(fmt::format("{}{}: {}", kind == outcome() ? "" : "Skipped ", finding.place(),
                                            finding.reason));
        if (count > mostShown) lines.back() += fmt::format(" (And {} more.)", count - mostShown);
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string Item::asText() const
{
    const std::string head = fmt::format("{}  {:<13}{:<8}", nameOf(outcome()), name, keyOf(backend));
    return head + boost::replace_all_copy(reason(), "\n", '\n' + std::string(head.size(), ' ')) + '\n';
}

Outcome Report::outcome() const
{
    return items.empty() ? Skip : std::ranges::max(items, {}, &Item::outcome).outcome();
}

int Report::countOf(Outcome outcome) const
{
    return static_cast<int>(std::ranges::count(items, outcome, &Item::outcome));
}

std::string asJunit(const Report& report)
{
    const auto set = [](pugi::xml_node node, const char* name, const auto& value) {
        node.append_attribute(name) = fmt::format("{}", value).c_str();
    };
    pugi::xml_document document;
    pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
    set(suite, "name", "quadrille acceptance");
    set(suite, "timestamp", report.date);
    set(suite, "tests", report.items.size());
    set(suite, "failures", report.countOf(Fail));
    set(suite, "errors", 0);
    set(suite, "skipped", report.countOf(Skip));
    for (const Item& item : report.items) {
        pugi::xml_node test = suite.append_child("testcase");
        set(test, "classname", keyOf(item.backend));
        set(test, "name", item.name);
        set(test, "time", fmt::format("{:.3f}", item.seconds));
        if (item.outcome() != Pass)
            set(test.append_child(item.outcome() == Fail ? "failure" : "skipped"), "message", item.reason());
        std::string lines;
        for (const Finding& finding : item.findings)
            lines += fmt::format("{} {}: {}\n", nameOf(finding.outcome), finding.place(), finding.reason);
        test.append_child("system-out").text() = lines.c_str();
    }
    std::ostringstream text;
    document.save(text, "  ");
    return text.str();
}

} // namespace quadrille::acceptance
