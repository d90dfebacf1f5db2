// Each allocating line says what its blocks hold. "none" is for those that have no one type.

#include "types_heap.h"

#include <array>

#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#define APART __attribute__((noinline))

namespace geo {
struct Point {
    double x, y;
    auto operator<=>(const Point&) const = default;
};
}  // namespace geo
struct Body {
    geo::Point at;
    float mass;
    int id;
};
struct Link {
    Link* next;
    long key;
};
struct Counted {
    long id = 1;
    long uses = 0;
    long more = 0;
    ~Counted() { asm volatile("" : : "r"(id)); }
};
struct alignas(64) Padded {
    long count;
};
struct Shape {
    virtual ~Shape() = default;
    [[nodiscard]] virtual int sides() const { return 0; }
    long id = 1;
};
struct Square : Shape {
    [[nodiscard]] int sides() const override { return 4; }
};
struct Ring : Shape {
    double inner = 1, outer = 2;
};
struct Plain {
    long first;
};
struct Wider : Plain {
    long second;
};
struct Account {
    APART explicit Account(long opening) : balance{opening} {}
    long balance;
    long limit = 0;
};
template <class T>
struct Cell {
    T value;
    int age;
};
struct Scene {
    Body* bodies;
    Link* head;
    std::unique_ptr<Account> account;
};

volatile int length = 256;
Link* last_link;
std::array<Account*, 64> accounts;
std::array<std::array<Body, 16>, 16> board;  // type: Body

/// Lets the pointer escape, and says nothing of its type.
inline void keep(const volatile void* block) { asm volatile("" : : "r"(block) : "memory"); }

APART void sequences(int n, const char* heap) {
    auto& sized = *new std::vector<Body>;
    sized.resize(n);                         // type: Body
    std::vector<double> values(4 * n, 1.0);  // type: double
    std::vector<geo::Point> reserved;
    reserved.reserve(n);  // type: geo::Point
    std::vector<Link*> pointers;
    std::deque<Body> queue;
    std::list<geo::Point> list;
    std::forward_list<Cell<float>> forward;
    std::vector<std::vector<short>> rows(n);  // type: std::vector<short, std::allocator<short>>
    std::vector<std::string> names(n);        // type: std::string
    for (int i = 0; i < n; ++i) {
        reserved.emplace_back();
        pointers.push_back(last_link);  // type: Link*
        queue.push_back({});            // type: Body
        list.push_back({});             // type: geo::Point
        forward.push_front({});         // type: Cell<float>
        rows[i].assign(64, 1);          // type: short
        names[i].append(100, 'x');      // type: char
    }
    for (const void* each : std::initializer_list<const void*>{&sized, &values, &reserved, &pointers, &queue, &list,
                                                               &forward, &rows, &names})
        keep(each);
    miss_in_every_block(heap);
}

APART void associations(int n) {
    static std::set<geo::Point> set;
    static std::map<int, Body> map;
    static std::multimap<long, geo::Point> multimap;
    static std::unordered_set<long> hashed_set;
    static std::unordered_map<int, geo::Point> hashed_map;
    for (int i = 0; i < n; ++i) {
        set.insert({1.0 * i, 0});               // type: geo::Point
        map[i].id = i;                          // type: std::pair<const int, Body>
        multimap.emplace(i / 2, geo::Point{});  // type: std::pair<const long, geo::Point>
        hashed_set.insert(i);                   // type: long
        hashed_map[i].x = i;                    // type: std::pair<const int, geo::Point>
    }
}

APART void smart_pointers(int n) {
    static std::array<std::shared_ptr<Body>, 64> shared;
    static std::array<std::shared_ptr<Link>, 64> adopted;
    static std::array<std::unique_ptr<Shape>, 64> shapes;
    static std::array<std::unique_ptr<geo::Point>, 64> points;
    for (auto& each : shared) each = std::make_shared<Body>();  // type: Body
    // NOLINTBEGIN(modernize-make-shared, modernize-make-unique): these forms are tested too
    for (auto& each : adopted) each = std::shared_ptr<Link>(new Link{});                 // type: Link
    for (auto& each : shapes) each = std::make_unique<Square>();                         // type: Square
    for (auto& each : points) each = std::unique_ptr<geo::Point>(new geo::Point{1, 2});  // type: geo::Point
    // NOLINTEND(modernize-make-shared, modernize-make-unique)
    keep(shapes.data());
    keep(points.data());
    keep(std::make_unique<float[]>(n).release());    // type: float
    keep(std::make_unique<Counted[]>(n).release());  // type: Counted
    std::unique_ptr<Body[]> bodies{new Body[n]};     // type: Body
    for (int i = 0; i < n; ++i) bodies[i].id = i;
    keep(bodies.release());
}

APART Shape* make_shape(int kind) {
    if (kind == 0) return new Square;  // type: Square
    return new Ring;                   // type: Ring
}

APART void furnish(Scene& scene, int n) {
    scene.bodies = new Body[n]();                                      // type: Body
    for (int i = 0; i < n; ++i) scene.head = new Link{scene.head, i};  // type: Link
}

APART void plain_new(int n) {
    for (int i = 0; i < 64; ++i) {
        Body* body = new Body;  // type: Body
        body->id = i;
        keep(body);
        last_link = new Link();        // type: Link
        accounts[i] = new Account{i};  // type: Account
        Shape* shape = new Square;     // type: Square
        keep(shape);
        keep(make_shape(i % 2));
        auto* padded = new Padded{i};  // type: Padded
        keep(padded);
    }
    auto* numbers = new int[n];  // type: int
    for (int i = 0; i < n; ++i) numbers[i] = i;
    keep(numbers);
    auto* counted = new Counted[n];  // type: Counted
    keep(counted);
    auto* words = new std::string[n];  // type: std::string
    for (int i = 0; i < n; ++i) words[i] += 'x';
    keep(words);
    auto* lines = new Padded[n];  // type: Padded
    for (int i = 0; i < n; ++i) lines[i].count = i;
    keep(lines);
    Scene scene{};
    furnish(scene, n);
    keep(&scene);
}

APART void misleading(int n) {
    for (int i = 0; i < 64; ++i) {
        Plain* plain = new Wider{{i}, i};  // type: none or Wider
        keep(plain);
    }
    char* arena = new char[n * sizeof(Body)];  // type: none
    for (int i = 0; i < n; i += 2) {
        keep(new (arena + i * sizeof(Body)) Body{});
        keep(new (arena + (i + 1) * sizeof(Body)) Link{nullptr, i});
    }
    auto& pool = *new std::pmr::monotonic_buffer_resource;
    auto& pooled = *new std::pmr::vector<long>{&pool};
    pooled.resize(16L * n);  // type: none
}

int main() {
    const auto* const heap = static_cast<const char*>(sbrk(0));
    for (auto& row : board)
        for (Body& body : row) body.id = length;
    associations(length);
    smart_pointers(length);
    plain_new(length);
    misleading(length);
    sequences(length, heap);
}
