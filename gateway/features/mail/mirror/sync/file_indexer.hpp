// Reads the text of attachments into the index, once their mail is in the mirror. The files are
// strangers', so only the parser's workers read them, and the text is masked first.
#pragma once

#include <future>
#include "gateway/features/mail/mirror/sync/copier.hpp"

namespace postern::mirror {

// By its declared type alone. Senders give many files no true type.
bool may_have_text(const mime::Attachment& file);

// Goes once through the mail that waits, newest first.
class FileIndexer {
 public:
  // `parser` is one that Parser::for_indexing() has made.
  FileIndexer(Replica& replica, Copier& copier, mime::Parser& parser)
      : replica_(replica), copier_(copier), parser_(parser) {}

  // Indexes a few messages' files, and tells whether there may be more. Throws if the server fails.
  bool step();
  // Begins a step on another thread, unless one is under way. It passes over what it would have
  // to download, so the connection stays free. Only finish() may follow.
  void step_aside();
  // Waits until what the steps have read is stored.
  void finish();

 private:
  struct Item;
  std::vector<Item> next_items();
  bool download(Item& item);
  FileReading read(Item item, Terms& terms);
  void index(std::vector<Item> items, std::launch helper);

  Replica& replica_;
  Copier& copier_;
  mime::Parser& parser_;
  Position at_most_ = kEndless;
  std::future<void> storing_;
  std::future<void> aside_;  // It sets storing_, so it must go first.
};

}  // namespace postern::mirror
