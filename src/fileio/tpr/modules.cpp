#include "fileio/tpr/parts.h"

namespace quadrille::tpr {
namespace {

struct Node {
    std::string key;
    std::string text;   ///< of a string
    bool isSet = false; ///< whether a value is other than false, zero or empty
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
    Node node{.key = std::move(key)};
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
    case 'c':
    case 'u': node.isSet = in.byte() != 0; break;
    case 'i':
    case 'f': node.isSet = in.integer() != 0; break; // only +0.0 has no bits set
    case 'l':
    case 'd': node.isSet = in.integer64() != 0; break;
    default: in.require(false, "a module's option has an unknown type");
    }
    return node;
}

/// A module is off if its own switch says so. Where there is no known switch, any value that is set might
/// change the physics.
void refuseActive(const Node& node, const std::string& name, Refusals& refusals)
{
    if (const Node* active = node.child("active")) {
        refusals.addIf(active->isSet, node.key + "-active");
    } else if (const Node* strength = node.child("E0"); strength && name.starts_with("electric-field-")) {
        refusals.addIf(strength->isSet, name);
    } else if (const Node* backend = node.child("backend"); backend && node.key == "fmm") {
        refusals.addIf(backend->text != "inactive", "fmm-backend = " + backend->text);
    } else {
        refusals.addIf(node.isSet, name + " (an unknown option)");
        // The .mdp joins the keys with hyphens, and leaves out this section's.
        const std::string prefix = name.empty() || name == "applied-forces" ? "" : name + "-";
        for (const Node& child : node.children)
            refuseActive(child, child.key.empty() ? name : prefix + child.key, refusals);
    }
}

} // namespace

void readModules(Cursor& in, Refusals& refusals)
{
    refuseActive(readNode(in, objectTag), "", refusals);
    // A second tree holds what grompp worked out for the modules that are active.
    if (in.version >= since::internalParameters) readNode(in, objectTag);
}

} // namespace quadrille::tpr
