#include "formula.hpp"

#include <algorithm>
#include <cmath>

namespace countersign {

class FormulaEvaluator {
public:
    using Node = Formula::Node;
    using Failure = Formula::Result::Failure;
    using enum Formula::Operation;

    FormulaEvaluator(const Formula& formula, const Formula::Lookup& lookup) : formula_{formula}, lookup_{lookup} {}

    Formula::Result result_of(const Node& root) {
        result_ = {};
        root_ = &root;
        result_.value = value_of(root);
        return result_;
    }

    void mark_needed(const Node& node, std::vector<bool>& needed) {
        if (node.operation == name) needed[node.name] = true;
        if (node.operation == choice) {
            if (const std::optional<double> condition = value_of(node.operands[1])) {
                mark_needed(node.operands[1], needed);
                mark_needed(node.operands[*condition != 0 ? 0 : 2], needed);
                return;
            }
        }
        for (const Node& operand : node.operands) mark_needed(operand, needed);
    }

private:
    std::nullopt_t fail(Failure failure) {
        result_.failure = failure;
        return std::nullopt;
    }

    std::optional<double> finite(double result) {
        if (!std::isfinite(result)) return fail(Failure::not_a_number);
        return result;
    }

    std::optional<double> value_of(const Node& node) {
        if (node.operation == number) return node.number;
        if (node.operation == not_applicable) return fail(Failure::not_applicable);
        if (node.operation == chain) return value_of_chain(node);
        if (node.operation == name) {
            if (const std::optional<double> value = lookup_(node.name)) return value;
            result_.name = node.name;
            return fail(Failure::missing_name);
        }
        const std::optional<double> operand = value_of(node.operands[node.operation == choice ? 1 : 0]);
        if (!operand) return std::nullopt;
        if (node.operation == choice) return value_of(node.operands[*operand != 0 ? 0 : 2]);
        return finite(applied(node.operation, *operand));
    }

    std::optional<double> value_of_chain(const Node& node) {
        std::optional<double> left = value_of(node.operands.front());
        for (auto operand = node.operands.begin() + 1; left && operand != node.operands.end(); ++operand) {
            const Formula::Operation joiner = operand->joiner;
            if ((joiner == both && *left == 0) || (joiner == either && *left != 0)) return left;
            const std::optional<double> right = value_of(*operand);
            if (!right) return std::nullopt;
            if (*right == 0 && (joiner == divide || joiner == remainder || joiner == ratio)) {
                result_.divisor =
                    std::string_view{formula_.text_}.substr(operand->begin, operand->end - operand->begin);
                return fail(Failure::division_by_zero);
            }
            if (&node == root_) result_.dividend = joiner == divide ? left : std::nullopt;
            left = finite(applied(joiner, *left, *right));
        }
        return left;
    }

    static double applied(Formula::Operation operation, double operand) {
        switch (operation) {
            case negate:
                return 0 - operand;
            case logical_not:
                return operand == 0 ? 1 : 0;
            case abs:
                return std::abs(operand);
            case sqrt:
                return std::sqrt(operand);
            case floor:
                return std::floor(operand);
            case ceil:
                return std::ceil(operand);
            case exp:
                return std::exp(operand);
            default:
                return std::log(operand);
        }
    }

    /// It has the divisor's sign, as in Python.
    static double floored_remainder(double left, double right) {
        const double rest = std::fmod(left, right);
        return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
    }

    static double applied(Formula::Operation joiner, double left, double right) {
        switch (joiner) {
            case add:
                return left + right;
            case subtract:
                return left - right;
            case multiply:
                return left * right;
            case divide:
            case ratio:
                return left / right;
            case remainder:
                return floored_remainder(left, right);
            case power:
                return std::pow(left, right);
            case min:
                return std::min(left, right);
            case max:
                return std::max(left, right);
            case less:
                return static_cast<double>(left < right);
            case at_most:
                return static_cast<double>(left <= right);
            case greater:
                return static_cast<double>(left > right);
            case at_least:
                return static_cast<double>(left >= right);
            case equal:
                return static_cast<double>(left == right);
            case unequal:
                return static_cast<double>(left != right);
            default:
                return right;  // "and" or "or", which the left side did not decide.
        }
    }

    const Formula& formula_;
    const Formula::Lookup& lookup_;
    const Node* root_ = nullptr;
    Formula::Result result_;
};

Formula::Result Formula::evaluate(const Lookup& lookup) const {
    return FormulaEvaluator{*this, lookup}.result_of(root_);
}

std::vector<bool> Formula::needed(const Lookup& known) const {
    std::vector<bool> flags(names_.size());
    FormulaEvaluator{*this, known}.mark_needed(root_, flags);
    return flags;
}

}  // namespace countersign
