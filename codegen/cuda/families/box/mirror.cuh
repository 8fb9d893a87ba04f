#pragma once

#include "index.cuh"

namespace ricci {

/// The points of `Order`, which has `Size` positions `Step` apart on each of two axes, rearranged so that each comes
/// right beside its mirror image.
template <class Order, int Faster, int Slower, Count Size, Index Step>
struct Mirrored {
  static constexpr Count size = Order::size;

  /// On a ring of the positions, each is paired with the `reach` that follow it, and then with the one opposite, if
  /// there is one. The diagonal comes last.
  RICCI_DEVICE static Point at(Count number) {
    constexpr Count reach = (Size - 1) / 2;
    Point point = Order::at(number);
    const Count place = point[Slower] / Step * Size + point[Faster] / Step;
    const Count pair = place / 2;
    Count first = place - Size * (Size - 1);
    Count distance = 0;
    if (reach > 0 && pair < Size * reach) {
      first = pair / (reach > 0 ? reach : 1);
      distance = pair - first * reach + 1;
    } else if (place < Size * (Size - 1)) {
      first = pair - Size * reach;
      distance = Size / 2;
    }
    const Count second = (first + distance) % Size;
    point.position[Slower] = static_cast<Index>(place % 2 == 0 ? first : second) * Step;
    point.position[Faster] = static_cast<Index>(place % 2 == 0 ? second : first) * Step;
    return point;
  }
};

}  // namespace ricci
