#include "connectors/exchange_folders.hpp"

#include <set>

namespace postern::connectors {
namespace {

// For each language: the calendar, contacts, tasks, notes and journal, and the outbox, which would
// show outgoing mail as if it had arrived. Some have had more than one name.
constexpr std::string_view kExchangeNames[] = {
    "Calendar|Contacts|Suggested Contacts|Tasks|Notes|Journal|Outbox",
    "Kalender|Kontakte|Vorgeschlagene Kontakte|Aufgaben|Notizen|Journal|Postausgang",
    "Calendrier|Contacts|Contacts suggérés|Tâches|Notes|Journal|Boîte d'envoi|Boîte d’envoi",
    "Calendario|Contactos|Contactos sugeridos|Tareas|Notas|Diario|Bandeja de salida",
    "Calendário|Contatos|Contactos|Tarefas|Notas|Anotações|Diário|Caixa de Saída|A Enviar",
    "Calendario|Contatti|Contatti suggeriti|Attività|Note|Diario|Posta in uscita",
    "Agenda|Contactpersonen|Taken|Notities|Logboek|Postvak UIT",
    "Kalender|Kontakter|Uppgifter|Anteckningar|Journal|Utkorg|Utkorgen",
    "Kalender|Kontakter|Kontaktpersoner|Opgaver|Noter|Journal|Udbakke",
    "Kalender|Kontakter|Oppgaver|Notater|Logg|Journal|Utboks",
    "Kalenteri|Yhteystiedot|Tehtävät|Muistiinpanot|Muistilaput|Päivyri|Lähtevät",
    "Kalendarz|Kontakty|Zadania|Notatki|Dziennik|Skrzynka nadawcza",
    "Kalendář|Kontakty|Úkoly|Poznámky|Deník|Pošta k odeslání",
    "Kalendár|Kontakty|Úlohy|Poznámky|Denník|Pošta na odoslanie",
    "Naptár|Névjegyalbum|Névjegyek|Feladatok|Feljegyzések|Napló|Postázandó üzenetek",
    "Calendar|Persoane de contact|Activități|Note|Jurnal|Outbox",
    "Takvim|Kişiler|Görevler|Notlar|Günlük|Giden Kutusu",
    "Ημερολόγιο|Επαφές|Εργασίες|Σημειώσεις|Χρονικό|Εξερχόμενα",
    "Календарь|Контакты|Задачи|Заметки|Дневник|Журнал|Исходящие",
    "Календар|Контакти|Завдання|Нотатки|Щоденник|Журнал|Вихідні",
    "予定表|連絡先|タスク|仕事|メモ|ジャーナル|履歴|送信トレイ",
    "日历|联系人|任务|便笺|日记|发件箱",
    "行事曆|連絡人|工作|記事|日誌|寄件匣",
    "일정|연락처|작업|메모|업무 일지|보낼 편지함",
    "לוח שנה|אנשי קשר|משימות|פתקים|יומן|דואר יוצא",
    "التقويم|جهات الاتصال|المهام|الملاحظات|دفتر اليومية|علبة الصادر"};

std::string top_level(const Folder& folder) {
  return lower(std::string_view(folder.name).substr(0, folder.name.find('/')));
}

}  // namespace

void drop_exchange_folders(std::vector<Folder>& folders, bool is_exchange) {
  std::set<std::string> tops;
  for (const auto& folder : folders) tops.insert(top_level(folder));
  // A mailbox has one language. In a German one, "Notes" is a folder that its owner made.
  Strings best;
  for (const auto language : kExchangeNames) {
    Strings found;
    for (const auto name : split(language, '|')) {
      if (tops.contains(lower(name))) found.push_back(lower(name));
    }
    if (found.size() > best.size()) best = std::move(found);
  }
  if (best.size() < (is_exchange ? 2U : 5U)) return;
  std::erase_if(folders, [&](const Folder& folder) {
    return folder.role == Role::none && contains(best, top_level(folder));
  });
}

}  // namespace postern::connectors
