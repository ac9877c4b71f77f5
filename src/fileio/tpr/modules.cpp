#include "fileio/tpr/parts.h"

#include <fmt/format.h>

#include <bit>

namespace quadrille::tpr {
namespace {

struct Node {
    std::string key;
    std::string text; ///< of a value
    double number = 0;
    bool isSet = false; ///< whether a value is other than false, zero or empty
    bool isValue = false;
    std::vector<Node> children;

    [[nodiscard]] const Node* child(std::string_view name) const
    {
        const auto found = std::ranges::find(children, name, &Node::key);
        return found == children.end() ? nullptr : &*found;
    }
};

constexpr char objectTag = 'O', arrayTag = 'A';

Node readNode(Cursor& in, int tag, std::string key = "", int depth = 0)
{
    constexpr int deepest = 32;
    in.require(depth < deepest, "the modules' options are nested too deeply");
    Node node{.key = std::move(key), .isValue = tag != objectTag && tag != arrayTag};
    const auto setNumber = [&](auto number) {
        node.text = fmt::format(fmt::runtime(std::is_integral_v<decltype(number)> ? "{}" : "{:g}"), number);
        node.number = static_cast<double>(number);
        node.isSet = number != 0;
    };
    switch (tag) {
    case objectTag:
    case arrayTag:
        for (int left = in.count("bb"); left > 0; --left) {
            std::string childKey = tag == objectTag ? in.string() : "";
            node.children.push_back(readNode(in, in.byte(), std::move(childKey), depth + 1));
        }
        break;
    case 's':
        node.text = in.string();
        node.isSet = !node.text.empty();
        break;
    case 'b':
        node.isSet = in.byte() != 0;
        node.text = node.isSet ? "true" : "false";
        break;
    case 'c':
    case 'u': setNumber(in.byte()); break;
    case 'i': setNumber(in.integer()); break;
    case 'f': setNumber(std::bit_cast<float>(in.integer())); break;
    case 'l': setNumber(in.integer64()); break;
    case 'd': setNumber(std::bit_cast<double>(in.integer64())); break;
    default: in.require(false, "a module's option has an unknown type");
    }
    return node;
}

/// Takes the options of the modules that Quadrille has, and refuses any other that is on. A module is off if
/// its own switch says so. Where there is no known switch, any value that is set might change the physics.
void review(const Node& node, const std::string& name, RunSettings& settings, Refusals& refusals)
{
    if (const Node* active = node.child("active")) {
        refusals.addIf(active->isSet, node.key + "-active");
    } else if (name == "electric-field-x" || name == "electric-field-y" || name == "electric-field-z") {
        const auto number = [&](const char* key) { return node.child(key) ? node.child(key)->number : 0; };
        settings.electricField.at(name.back() - 'x') = {number("E0"), number("omega"), number("t0"),
                                                        number("sigma")};
    } else if (const Node* backend = node.child("backend"); backend && node.key == "fmm") {
        refusals.addIf(backend->text != "inactive", "fmm-backend = " + backend->text);
    } else {
        refusals.addIf(node.isSet, name + " (an unknown option)");
        // The .mdp joins the keys with hyphens, and leaves out this section's.
        const std::string prefix = name.empty() || name == "applied-forces" ? "" : name + "-";
        for (const Node& child : node.children)
            review(child, child.key.empty() ? name : prefix + child.key, settings, refusals);
    }
}

/// Each section is indented within its parent. The elements of an array have no keys.
void listOptions(ParameterCursor& in, const Node& section, int indent)
{
    const auto isElement = [](const Node& node) { return node.isValue && node.key.empty(); };
    for (const Node& node : section.children) {
        const bool isList = !node.children.empty() && std::ranges::all_of(node.children, isElement);
        const std::string name = std::string(indent, ' ') + node.key;
        if (node.isValue || isList) {
            std::string value = isList ? "[" : node.text;
            for (const Node& element : node.children)
                value += " " + element.text;
            in.startRow("modules", fmt::format("{:<33} = {}{}", name, value, isList ? " ]" : ""));
        } else {
            if (!node.key.empty()) in.startRow("modules", name + ":");
            listOptions(in, node, node.key.empty() ? indent : indent + 2);
        }
    }
}

} // namespace

void readOldField(ParameterCursor& in, RunSettings& settings, Refusals& refusals)
{
    if (in.version >= since::moduleOptions) return;
    Node field{.key = "electric-field"};
    for (const char* axis : {"x", "y", "z"}) {
        // Each of the terms in space, and of those in time, has an amplitude and a phase.
        const size_t inSpace = in.count("rr"), inTime = in.count("rr");
        std::vector<double> space(2 * inSpace), time(2 * inTime);
        for (std::vector<double>* numbers : {&space, &time})
            std::ranges::generate(*numbers, [&] { return in.real(); });
        refusals.addIf(inSpace > 1 || (inSpace == 1 && (inTime == 2 || inTime > 3)),
                       fmt::format("several terms in E-{0} or E-{0}t (use electric-field-{0})", axis));
        // A pulse had three terms in time. Otherwise GROMACS now takes the phases for its time and its width.
        std::array<double, 4> values{};
        time.resize(std::max<size_t>(time.size(), 2));
        if (inSpace == 1 && inTime == 3) values = {space[0], time[0], time[1], time[2]};
        if (inSpace == 1 && inTime < 2) values = {space[0], time[0], space[1], time[1]};
        Node& component = field.children.emplace_back(Node{.key = axis});
        for (const char* key : {"E0", "omega", "t0", "sigma"}) {
            const double value = values[component.children.size()];
            component.children.push_back({key, fmt::format("{:g}", value), value, value != 0, true});
        }
    }
    const Node options{.children = {{.key = "applied-forces", .children = {field}}}};
    review(options, "", settings, refusals);
    listOptions(in, options, 3);
}

void readModules(ParameterCursor& in, RunSettings& settings, Refusals& refusals)
{
    if (in.version < since::moduleOptions) return;
    const Node options = readNode(in, objectTag);
    review(options, "", settings, refusals);
    listOptions(in, options, 3);
    // A second tree holds what grompp worked out for the modules that are active.
    if (in.version >= since::internalParameters) readNode(in, objectTag);
}

} // namespace quadrille::tpr
